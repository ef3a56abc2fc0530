//! Runs the user's command on a file, from many threads at once, each run in a sandbox.

mod pool;
pub mod request;
mod worker;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use self::pool::WorkerPool;
use self::request::{Request, Watch};
use self::worker::Worker;
use super::command::{UserCommand, diagnosis::why_it_cannot_start};
use super::launcher::{Launcher, mailbox::Mailbox};
use super::limits::Limits;
use super::platform;
use super::run::Run;
use super::runner::job::{Attempt, JobStatus};
use super::runner::{link::poll_interval, own_program};
use super::sandbox::{folder::UserFolder, mirror::Mirror, named::named_paths};
use super::trace::{TraceResult, policy::Tracing};
use crate::cancel::{Cancel, Cancelled};

/// Until one run has worked, a lost one most likely means a wrong setup, which should be told soon.
const ATTEMPTS_AT_FIRST: u32 = 3;
const ATTEMPTS: u32 = 8;
/// Doubled after each lost attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const RUNNER_LOST: &str = "the process that watches over a run is killed each time; does the script signal its parent?";

pub struct Setup {
    pub folder: UserFolder,
    /// Whether runs work in a copy of the folder.
    pub private: bool,
    /// The words of the commands that will run. What they name is copied before anything else.
    pub command_words: Vec<OsString>,
    /// Absolute paths that the copies go without.
    pub excluded: Vec<PathBuf>,
    /// Where sandboxes are made; absolute.
    pub work_dir: PathBuf,
    /// The words to put before each run, if any.
    pub launcher: Vec<OsString>,
    pub memory_limit: Option<u64>,
}

pub struct Executor {
    folder: UserFolder,
    workers: WorkerPool,
    launcher: Option<Launcher>,
    memory_limit: Option<u64>,
    starts: AtomicU64,
    has_worked: AtomicBool,
    tracing: Tracing,
}

impl Executor {
    pub fn new(setup: Setup) -> Result<Self> {
        // Asked now, while its file is still there.
        own_program::own_program()?;
        if setup.memory_limit.is_some() && !platform::CAN_LIMIT_MEMORY {
            bail!("this system has no limit on the memory of a process; leave out --memory-limit");
        }
        let workers = if setup.private {
            let named = named_paths(&setup.command_words, setup.folder.path());
            let mirror = Mirror::plan(&setup.folder, &setup.excluded, &named)?;
            WorkerPool::mirroring(mirror, setup.work_dir)?
        } else {
            WorkerPool::sharing(setup.folder.path(), setup.work_dir)
        };
        let launcher = Launcher::new(&setup.launcher, setup.folder.path(), &workers.work_dir);
        Ok(Self {
            folder: setup.folder,
            workers,
            launcher,
            memory_limit: setup.memory_limit,
            starts: AtomicU64::new(0),
            has_worked: AtomicBool::new(false),
            tracing: Tracing::default(),
        })
    }

    pub fn folder(&self) -> &UserFolder {
        &self.folder
    }

    /// The entries of the user's folder that were too large to copy, and which all runs share.
    pub fn shared_entries(&self) -> &[OsString] {
        &self.workers.linked
    }

    /// How often a command was started, cancelled runs included.
    pub fn starts(&self) -> u64 {
        self.starts.load(Relaxed)
    }

    pub fn run(&self, request: Request, cancel: &Cancel) -> Result<Run> {
        self.run_within(request, None, cancel)
    }

    /// A run whose processes together use `processor_time` is stopped, and ends as `Ending::OutOfProcessorTime`.
    pub fn run_within(&self, request: Request, processor_time: Option<Duration>, cancel: &Cancel) -> Result<Run> {
        let limits = Limits { memory: self.memory_limit, processor_time };
        let run = |stack| {
            self.run_until_answered(Request { watch: Watch { stack, ..request.watch }, ..request }, limits, cancel)
        };
        self.workers.watching_first_run(|| {
            if request.watch.stack { self.tracing.run_with_stack(run) } else { Ok(run(false)?.0) }
        })
    }

    /// A run that is lost is repeated, and in the end an error. Also tells whether tracing is known to have disturbed it.
    fn run_until_answered(&self, request: Request, limits: Limits, cancel: &Cancel) -> Result<(Run, bool)> {
        let mut attempts = 0;
        while !cancel.is_cancelled() {
            let mut worker = self.workers.take(request.files)?;
            let attempt = self.attempt(&mut worker, request, limits, cancel)?;
            let trouble = match attempt {
                Attempt::Answered(JobStatus::Ended { exit, elapsed }) => {
                    let was_disturbed = matches!(exit.trace, TraceResult::Disturbed);
                    let run = worker.collect(request, exit, elapsed);
                    self.has_worked.store(true, Relaxed);
                    self.release(worker);
                    return Ok((run, was_disturbed));
                }
                Attempt::Answered(JobStatus::Cancelled) if cancel.is_cancelled() => {
                    self.release(worker);
                    break;
                }
                Attempt::Answered(JobStatus::Cancelled) => RUNNER_LOST.to_owned(),
                Attempt::Answered(JobStatus::CannotStart(error)) => self.cannot_start(request.command, &error),
                Attempt::Lost(why) => why,
            };
            drop(worker);
            self.before_next_attempt(&mut attempts, &trouble, cancel)?;
        }
        Err(Cancelled.into())
    }

    fn attempt(&self, worker: &mut Worker, request: Request, limits: Limits, cancel: &Cancel) -> Result<Attempt> {
        let job = worker.job(request, limits, self.launcher.is_none())?;
        let (attempt, has_started) = if let Some(launcher) = &self.launcher {
            let mailbox = Mailbox::at(&worker.sandbox.log_folder());
            (launcher.run(&job, &mailbox, &mut worker.runner, cancel)?, mailbox.was_accepted())
        } else {
            let status = worker.runner.run(job, cancel);
            let has_started = !matches!(status, Some(JobStatus::CannotStart(_)));
            (status.map_or_else(|| Attempt::Lost(RUNNER_LOST.to_owned()), Attempt::Answered), has_started)
        };
        self.starts.fetch_add(has_started.into(), Relaxed);
        Ok(attempt)
    }

    fn release(&self, worker: Worker) {
        // Shared storage may show a node's changes late, so a sandbox there is not used twice.
        if self.launcher.is_none() {
            self.workers.give_back(worker);
        }
    }

    fn cannot_start(&self, command: &UserCommand, error: &str) -> String {
        let cause = why_it_cannot_start(command, &self.folder, None).unwrap_or_else(|| {
            let work_dir = self.workers.work_dir.display();
            format!("{error}; if it starts by hand, {work_dir} may forbid programs: name another --work-dir")
        });
        format!("cannot start the command: {cause}")
    }

    /// Pauses, or gives up with `why` as the error.
    fn before_next_attempt(&self, attempts: &mut u32, why: &str, cancel: &Cancel) -> Result<()> {
        let (started, pause) = (Instant::now(), FIRST_PAUSE * (1 << *attempts));
        *attempts += 1;
        ensure!(*attempts < if self.has_worked.load(Relaxed) { ATTEMPTS } else { ATTEMPTS_AT_FIRST }, "{why}");
        while started.elapsed() < pause && !cancel.is_cancelled() {
            thread::sleep(poll_interval(pause));
        }
        Ok(())
    }
}

#[cfg(unix)]
#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::ending::Ending;

    fn ending_within(processor_time: Duration, launcher: &[&str], line: &str) -> Ending {
        let folder = tempfile::tempdir().unwrap();
        let setup = Setup {
            folder: UserFolder::new(folder.path().to_owned(), &[]).unwrap(),
            private: false,
            command_words: Vec::new(),
            excluded: Vec::new(),
            work_dir: folder.path().to_owned(),
            launcher: launcher.iter().map(OsString::from).collect(),
            memory_limit: None,
        };
        let command = &UserCommand::ShellLine(line.into());
        let request = Request { command, files: &[], timeout: Some(Duration::from_secs(120)), watch: Watch::default() };
        Executor::new(setup).unwrap().run_within(request, Some(processor_time), &Cancel::new()).unwrap().ending
    }

    #[test]
    fn the_processor_time_of_all_processes_counts_and_waiting_does_not() {
        let limit = Duration::from_millis(200);
        for launcher in [&[][..], &["env"]] {
            let in_a_grandchild = "sh -c 'sh -c \"while :; do :; done\"; :'; :";
            assert_eq!(ending_within(limit, launcher, in_a_grandchild), Ending::OutOfProcessorTime);
            assert_eq!(ending_within(limit, launcher, "while sh -c :; do :; done"), Ending::OutOfProcessorTime);
            assert_eq!(ending_within(limit, launcher, "sleep 0.4"), Ending::Exited(0));
        }
    }
}
