//! The hidden subcommand that starts a command, times it and kills all that it leaves behind.
//!
//! It is a process of its own for two reasons: orphans are handed to it, so it knows which run they
//! belong to, and it outlives a reducer that is killed outright, so it can still clean up.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::job::{Ending, Job, Order, Status};
use super::launcher::Mailbox;
use super::run::thin_out_log;
use super::{platform, sandbox};

/// The first argument of a runner. The number is the version of the messages and files it exchanges.
pub const SUBCOMMAND: &str = "__runner-1";
/// Takes jobs from standard input until that closes, then removes the sandbox named next.
pub(super) const SERVE: &str = "serve";
/// Does the one job in the mailbox named next.
pub(super) const ONCE: &str = "once";

/// A scheduler signals the processes of a step one by one. If the command was first, its end says
/// nothing about the candidate, and within this time our own signal has come too.
const SIGNAL_LAG: Duration = Duration::from_millis(50);
/// How often the files of a running job are looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

enum Event {
    Order(Order),
    Ended(Ending),
    Quit,
}

struct Runner {
    sender: Sender<Event>,
    events: Receiver<Event>,
    /// To the thread that waits for a command to end.
    waiter: Sender<Child>,
    quitting: bool,
}

/// Runs the subcommand, given the arguments after its name.
pub fn main(args: &[OsString]) -> Result<()> {
    platform::prepare_to_spawn();
    platform::adopt_orphans();
    let (sender, events) = mpsc::channel();
    let on_signal = sender.clone();
    platform::on_termination(move |_| drop(on_signal.send(Event::Quit)))?;
    let ((waiter, children), on_end) = (mpsc::channel(), sender.clone());
    thread::spawn(move || {
        for child in children {
            let _ = on_end.send(Event::Ended(platform::wait_and_reap_orphans(child)));
        }
    });
    let runner = Runner { sender, events, waiter, quitting: false };
    match args {
        [mode, root] if mode == SERVE => runner.serve(Path::new(root)),
        [mode, mailbox] if mode == ONCE => runner.once(Mailbox::at(Path::new(mailbox))),
        _ => bail!("{SUBCOMMAND} is for spirv-shrink's own use"),
    }
}

impl Runner {
    fn serve(mut self, root: &Path) -> Result<()> {
        let orders = self.sender.clone();
        thread::spawn(move || {
            for order in io::stdin().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
                let _ = orders.send(Event::Order(order));
            }
            let _ = orders.send(Event::Quit);
        });
        while !self.quitting {
            match self.events.recv()? {
                Event::Order(Order::Run(job)) => {
                    let answer = serde_json::to_string(&self.run(&job))? + "\n";
                    self.quitting = self.quitting || io::stdout().write_all(answer.as_bytes()).is_err();
                }
                Event::Quit => self.quitting = true,
                Event::Order(Order::Cancel) | Event::Ended(_) => {}
            }
        }
        sandbox::discard(root);
        Ok(())
    }

    fn once(mut self, mailbox: Mailbox) -> Result<()> {
        let job = mailbox.accept()?;
        // Not every launcher passes a signal on, but a cancelled run always loses its sandbox.
        let (watched, withdrawn) = (mailbox.clone(), self.sender.clone());
        thread::spawn(move || {
            while watched.holds_job() {
                thread::sleep(WATCH_INTERVAL);
            }
            let _ = withdrawn.send(Event::Quit);
        });
        let status = self.run(&job);
        if self.quitting || self.events.recv_timeout(SIGNAL_LAG).is_ok() {
            bail!("the run was stopped from outside");
        }
        mailbox.answer(&status).context("cannot write the status of the run")
    }

    /// When this returns, no process of the job is left.
    fn run(&mut self, job: &Job) -> Status {
        let child = match start(job) {
            Ok(child) => child,
            Err(error) => return Status::CannotStart(error.to_string()),
        };
        let (leader, started) = (child.id(), Instant::now());
        let _ = self.waiter.send(child);

        let event = self.watch(job, started);
        let elapsed = started.elapsed();
        if !matches!(event, Some(Event::Ended(_))) {
            self.stop(leader, job.grace);
        }
        platform::kill_leftovers(leader);
        match event {
            Some(Event::Ended(ending)) => Status::Ended { ending, elapsed },
            Some(Event::Order(_) | Event::Quit) => Status::Cancelled,
            None => Status::Ended { ending: Ending::TimedOut, elapsed },
        }
    }

    /// The first event of a running job, or `None` once its time is up.
    fn watch(&mut self, job: &Job, started: Instant) -> Option<Event> {
        loop {
            let time_left = job.timeout.unwrap_or(Duration::MAX).checked_sub(started.elapsed())?;
            let slice = if job.logs.is_some() { time_left.min(WATCH_INTERVAL) } else { time_left };
            if let Some(event) = self.next_event(Some(slice)) {
                return Some(event);
            }
            job.logs.iter().flatten().for_each(|log| thin_out_log(log.as_ref()));
        }
    }

    fn stop(&mut self, leader: u32, grace: Option<Duration>) {
        if grace.is_some() {
            platform::ask_group_to_end(leader);
            if self.await_end(grace) {
                return;
            }
        }
        platform::kill_group(leader);
        self.await_end(None);
    }

    fn await_end(&mut self, timeout: Option<Duration>) -> bool {
        std::iter::from_fn(|| self.next_event(timeout)).any(|event| matches!(event, Event::Ended(_)))
    }

    fn next_event(&mut self, timeout: Option<Duration>) -> Option<Event> {
        let event = self.events.recv_timeout(timeout.unwrap_or(Duration::MAX)).ok();
        self.quitting |= matches!(event, Some(Event::Quit));
        event
    }
}

fn start(job: &Job) -> io::Result<Child> {
    let mut busy_retries = 0..200;
    loop {
        match command(job, &job.program, &[])?.spawn() {
            // A script that was just copied may still be open in a child that the reducer is starting.
            Err(error) if error.kind() == ErrorKind::ExecutableFileBusy && busy_retries.next().is_some() => {
                thread::sleep(Duration::from_millis(5));
            }
            // Like a shell, take text without a `#!` line for a shell script.
            Err(error) if platform::is_unknown_format(&error) && !is_binary(&job.program) => {
                return command(job, platform::SHELL.as_ref(), &[&job.program])?.spawn();
            }
            result => return result,
        }
    }
}

fn is_binary(program: &OsStr) -> bool {
    let mut head = Vec::new();
    File::open(program).and_then(|file| file.take(80).read_to_end(&mut head)).is_ok() && head.contains(&0)
}

fn command(job: &Job, program: &OsStr, leading_args: &[&OsStr]) -> io::Result<Command> {
    let mut command = Command::new(program);
    command.args(leading_args).args(&job.args).current_dir(&job.folder).envs(job.env.iter().cloned());
    command.stdin(Stdio::null());
    // Files, not pipes: a full pipe would block the command, and a daemon would hold one open.
    let append = |path| fs::OpenOptions::new().create(true).append(true).open(path);
    match &job.logs {
        Some([stdout, stderr]) => command.stdout(append(stdout)?).stderr(append(stderr)?),
        None => command.stdout(Stdio::null()).stderr(Stdio::null()),
    };
    platform::start_own_group(&mut command);
    if let Some(bytes) = job.memory_limit {
        platform::limit_memory(&mut command, bytes)?;
    }
    Ok(command)
}
