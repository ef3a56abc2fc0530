//! The hidden subcommand that starts a command, times it and kills all that it leaves behind.
//!
//! It is a process of its own for two reasons: orphans are handed to it, so it knows which run they
//! belong to, and it outlives a reducer that is killed outright, so it can still clean up.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::Child;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::ending::Ending;
use super::job::{Aftermath, Job, JobStatus, Order};
use super::mailbox::Mailbox;
use super::run::thin_out_log;
use super::{platform, sandbox, spawn, trace};

/// The first argument of a runner. The number is the version of the messages and files it exchanges.
pub const SUBCOMMAND: &str = "__runner-2";
/// Takes jobs from standard input until that closes, then removes the sandbox named next.
pub(super) const SERVE: &str = "serve";
/// Does the one job in the mailbox named next.
pub(super) const ONCE: &str = "once";

/// A scheduler signals the processes of a step one by one. If the command was first, its end says
/// nothing about the candidate, and within this time our own signal has come too.
const SIGNAL_LAG: Duration = Duration::from_millis(50);
/// How often the files of a running job are looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);
/// `srun` needs a moment to take its step down; killed at once, it leaves the step running.
const LAUNCHER_GRACE: Duration = Duration::from_secs(10);

enum RunnerEvent {
    Order(Order),
    Ended(Aftermath),
    Quit,
}

struct Runner {
    sender: Sender<RunnerEvent>,
    events: Receiver<RunnerEvent>,
    /// To the thread that waits for a command to end.
    waiter: Sender<Child>,
    quitting: bool,
}

/// A command that is under way.
struct Started {
    leader: u32,
    tracer: Option<JoinHandle<()>>,
}

/// Runs the subcommand, given the arguments after its name.
pub fn main(args: &[OsString]) -> Result<()> {
    platform::prepare_to_spawn();
    platform::adopt_orphans();
    let (sender, events) = mpsc::channel();
    let on_signal = sender.clone();
    platform::on_termination(move |_| drop(on_signal.send(RunnerEvent::Quit)))?;
    let ((waiter, children), on_end) = (mpsc::channel(), sender.clone());
    thread::spawn(move || {
        for child in children {
            let ending = Ending::of(platform::wait_and_reap_orphans(child));
            let _ = on_end.send(RunnerEvent::Ended(Aftermath::untraced(ending)));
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
                let _ = orders.send(RunnerEvent::Order(order));
            }
            let _ = orders.send(RunnerEvent::Quit);
        });
        while !self.quitting {
            match self.events.recv()? {
                RunnerEvent::Order(Order::Run(job)) => {
                    let answer = serde_json::to_string(&self.run(&job))? + "\n";
                    self.quitting = self.quitting || io::stdout().write_all(answer.as_bytes()).is_err();
                }
                RunnerEvent::Quit => self.quitting = true,
                RunnerEvent::Order(Order::Cancel) | RunnerEvent::Ended(_) => {}
            }
        }
        sandbox::discard(root);
        Ok(())
    }

    fn once(mut self, mailbox: Mailbox) -> Result<()> {
        let job = mailbox.accept()?;
        // Not every launcher passes a signal on, but a cancelled job always leaves its mailbox.
        let (watched, withdrawn) = (mailbox.clone(), self.sender.clone());
        thread::spawn(move || {
            while watched.holds_job() {
                thread::sleep(WATCH_INTERVAL);
            }
            let _ = withdrawn.send(RunnerEvent::Quit);
        });
        let status = self.run(&job);
        if self.quitting || self.events.recv_timeout(SIGNAL_LAG).is_ok() {
            bail!("the run was stopped from outside");
        }
        mailbox.answer(&status).context("cannot write the status of the run")
    }

    /// When this returns, no process of the job is left.
    fn run(&mut self, job: &Job) -> JobStatus {
        let Started { leader, tracer } = match self.start(job) {
            Ok(started) => started,
            Err(error) => return JobStatus::CannotStart(error.to_string()),
        };
        let started = Instant::now();
        let event = self.watch(job, started);
        let elapsed = started.elapsed();
        if !matches!(event, Some(RunnerEvent::Ended(_))) {
            self.stop(leader, job);
        }
        if let Some(tracer) = tracer {
            let _ = tracer.join();
        }
        platform::kill_leftovers(leader);
        match event {
            Some(RunnerEvent::Ended(aftermath)) => JobStatus::Ended { aftermath, elapsed },
            Some(RunnerEvent::Order(_) | RunnerEvent::Quit) => JobStatus::Cancelled,
            None => JobStatus::Ended { aftermath: Aftermath::untraced(Ending::TimedOut), elapsed },
        }
    }

    /// Starts the command, whose end will come as an event.
    fn start(&self, job: &Job) -> io::Result<Started> {
        if !job.is_traced {
            let child = spawn::start(job)?;
            let leader = child.id();
            let _ = self.waiter.send(child);
            return Ok(Started { leader, tracer: None });
        }
        // Only the thread that starts a process can trace it.
        let (job, on_end) = (job.clone(), self.sender.clone());
        let (on_start, start) = mpsc::channel();
        let tracer = thread::Builder::new().spawn(move || match spawn::start(&job) {
            Ok(child) => {
                let _ = on_start.send(Ok(child.id()));
                let _ = on_end.send(RunnerEvent::Ended(trace::follow(child)));
            }
            Err(error) => drop(on_start.send(Err(error))),
        })?;
        Ok(Started { leader: start.recv().map_err(io::Error::other)??, tracer: Some(tracer) })
    }

    /// The first event of a running job, or `None` once its time is up.
    fn watch(&mut self, job: &Job, started: Instant) -> Option<RunnerEvent> {
        loop {
            let time_left = job.timeout.unwrap_or(Duration::MAX).checked_sub(started.elapsed())?;
            let slice = if job.logs.is_some() { time_left.min(WATCH_INTERVAL) } else { time_left };
            if let Some(event) = self.next_event(Some(slice)) {
                return Some(event);
            }
            if !job.keeps_logs_whole {
                job.logs.iter().flatten().for_each(|log| thin_out_log(log.as_ref()));
            }
        }
    }

    fn stop(&mut self, leader: u32, job: &Job) {
        if let Some(mailbox) = &job.launches {
            platform::ask_group_to_end(leader);
            // `srun` can lose a signal that comes while it starts its step, and then waits for the step to end.
            Mailbox::at(Path::new(mailbox)).withdraw();
            if self.await_end(Some(LAUNCHER_GRACE)) {
                return;
            }
        }
        platform::kill_group(leader);
        self.await_end(None);
    }

    fn await_end(&mut self, timeout: Option<Duration>) -> bool {
        std::iter::from_fn(|| self.next_event(timeout)).any(|event| matches!(event, RunnerEvent::Ended(_)))
    }

    fn next_event(&mut self, timeout: Option<Duration>) -> Option<RunnerEvent> {
        let event = self.events.recv_timeout(timeout.unwrap_or(Duration::MAX)).ok();
        self.quitting |= matches!(event, Some(RunnerEvent::Quit));
        event
    }
}

/// The unit tests run tools too, and their binary has no `main` of ours. So it turns into a runner while it is loaded.
#[cfg(all(test, target_os = "linux"))]
#[used]
#[unsafe(link_section = ".init_array")]
static RUNNER_IN_TEST_BINARY: extern "C" fn() = {
    extern "C" fn run_if_asked() {
        let args: Vec<OsString> = std::env::args_os().skip(1).collect();
        if args.first().is_some_and(|first| first == SUBCOMMAND) {
            std::process::exit(main(&args[1..]).is_err().into());
        }
    }
    run_if_asked
};
