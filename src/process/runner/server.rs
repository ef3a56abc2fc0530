//! The runner's own process: it takes jobs, and watches each until its end.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::job::{Job, JobStatus, ONCE, Order, SERVE, SUBCOMMAND};
use super::spawn;
use crate::process::ending::{Ending, Exit};
use crate::process::launcher::mailbox::Mailbox;
use crate::process::platform::{self, ProcessTree};
use crate::process::{run::thin_out_log, sandbox};

/// A scheduler signals the processes of a step one by one. If the command was first, its end says
/// nothing about the candidate, and within this time our own signal has come too.
const SIGNAL_LAG: Duration = Duration::from_millis(50);
/// How often the files and the processor time of a running job are looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);
const MIN_WATCH_INTERVAL: Duration = Duration::from_millis(10);
/// `srun` needs a moment to take its step down; killed at once, it leaves the step running.
const LAUNCHER_GRACE: Duration = Duration::from_secs(10);

enum Event {
    Order(Order),
    Ended(Exit),
    Quit,
}

struct Runner {
    sender: Sender<Event>,
    events: Receiver<Event>,
    quitting: bool,
}

/// Runs the subcommand, given the arguments after its name.
pub fn main(args: &[OsString]) -> Result<()> {
    platform::prepare_to_spawn();
    ProcessTree::prepare();
    let (sender, events) = mpsc::channel();
    let on_signal = sender.clone();
    platform::on_termination(move |_| drop(on_signal.send(Event::Quit)))?;
    let runner = Runner { sender, events, quitting: false };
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
        // Not every launcher passes a signal on, but a cancelled job always leaves its mailbox.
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
    fn run(&mut self, job: &Job) -> JobStatus {
        let (processes, waiter) = match self.start(job) {
            Ok(started) => started,
            Err(error) => return JobStatus::CannotStart(error.to_string()),
        };
        let started = Instant::now();
        let watched = self.watch(job, &processes, started);
        let elapsed = started.elapsed();
        if !matches!(watched, Ok(Event::Ended(_))) {
            self.stop(&processes, job);
        }
        let _ = waiter.join();
        // A run that passed the limit between two looks ends like one that was caught at it.
        let is_over_limit = processor_time_left(job, &processes).is_none();
        processes.kill_leftovers();
        let exit = match watched {
            Ok(Event::Order(_) | Event::Quit) => return JobStatus::Cancelled,
            _ if is_over_limit => Ending::OutOfProcessorTime.untraced(),
            Ok(Event::Ended(exit)) => exit,
            Err(ending) => ending.untraced(),
        };
        JobStatus::Ended { exit, elapsed }
    }

    /// Starts the command, and the thread that will send its end as an event.
    fn start(&self, job: &Job) -> io::Result<(ProcessTree, JoinHandle<()>)> {
        // Only the thread that starts a process can trace it.
        let (job, on_end) = (job.clone(), self.sender.clone());
        let (on_start, start) = mpsc::channel();
        let waiter = thread::Builder::new().spawn(move || match spawn::start(&job) {
            Ok((processes, child)) => {
                let _ = on_start.send(Ok(processes));
                let _ = on_end.send(Event::Ended(platform::wait(child, job.is_traced)));
            }
            Err(error) => drop(on_start.send(Err(error))),
        })?;
        Ok((start.recv().map_err(io::Error::other)??, waiter))
    }

    /// The first event of a running job, or the ending of one that has reached a limit.
    fn watch(&mut self, job: &Job, processes: &ProcessTree, started: Instant) -> Result<Event, Ending> {
        loop {
            let time_left = job.timeout.unwrap_or(Duration::MAX).checked_sub(started.elapsed());
            let processor_time_left = processor_time_left(job, processes).ok_or(Ending::OutOfProcessorTime)?;
            // A run on many cores uses its processor time faster than the clock goes.
            let interval = (processor_time_left / 8).clamp(MIN_WATCH_INTERVAL, WATCH_INTERVAL);
            if let Some(event) = self.next_event(time_left.ok_or(Ending::TimedOut)?.min(interval)) {
                return Ok(event);
            }
            processes.answer_dialogs();
            if !job.keeps_logs_whole {
                job.logs.iter().flatten().for_each(|log| thin_out_log(log.as_ref()));
            }
        }
    }

    fn stop(&mut self, processes: &ProcessTree, job: &Job) {
        if let Some(mailbox) = &job.launches {
            processes.ask_to_end();
            // `srun` can lose a signal that comes while it starts its step, and then waits for the step to end.
            Mailbox::at(Path::new(mailbox)).withdraw();
            if self.await_end(LAUNCHER_GRACE) {
                return;
            }
        }
        processes.kill();
        self.await_end(Duration::MAX);
    }

    fn await_end(&mut self, timeout: Duration) -> bool {
        std::iter::from_fn(|| self.next_event(timeout)).any(|event| matches!(event, Event::Ended(_)))
    }

    fn next_event(&mut self, timeout: Duration) -> Option<Event> {
        let event = self.events.recv_timeout(timeout).ok();
        self.quitting |= matches!(event, Some(Event::Quit));
        event
    }
}

/// Gives `None` once the job has used it up.
fn processor_time_left(job: &Job, processes: &ProcessTree) -> Option<Duration> {
    job.limits.processor_time.map_or(Some(Duration::MAX), |limit| limit.checked_sub(processes.processor_time()))
}
