//! Runs the user's command on a file, from many threads at once, each run in a sandbox.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::command::{UserCommand, diagnosis::why_it_cannot_start};
use super::ending::{Ending, Exit};
use super::launcher::{Launcher, mailbox::Mailbox};
use super::limits::Limits;
use super::platform;
use super::run::{Run, read_log};
use super::runner::job::{Job, JobStatus};
use super::runner::link::{RunnerLink, poll_interval};
use super::runner::own_program;
use super::sandbox::{GivenFile, Sandbox, SandboxPlan, folder::UserFolder, mirror::Mirror, named::named_paths};
use super::trace::{TraceResult, policy::Tracing};
use crate::cancel::{Cancel, Cancelled};

/// Until one run has worked, a lost one most likely means a wrong setup, which should be told soon.
const ATTEMPTS_AT_FIRST: u32 = 3;
const ATTEMPTS: u32 = 8;
/// Doubled after each lost attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// Stands for a sandbox's path in a run's output, so that the same failure reads the same in every run.
const SANDBOX_IN_OUTPUT: &str = "/sandbox";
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

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub command: &'a UserCommand,
    /// What `{}`, `{2}` and so on stand for.
    pub files: &'a [GivenFile<'a>],
    pub timeout: Option<Duration>,
    pub watch: Watch,
}

/// What is wanted of a run beyond its ending.
#[derive(Clone, Copy, Debug, Default)]
pub struct Watch {
    /// What the command prints and writes.
    pub output: bool,
    /// Where it crashes.
    pub stack: bool,
}

pub struct Executor {
    folder: UserFolder,
    plan: Mutex<Arc<SandboxPlan>>,
    linked: Vec<OsString>,
    work_dir: PathBuf,
    launcher: Option<Launcher>,
    memory_limit: Option<u64>,
    idle: Mutex<Vec<Worker>>,
    starts: AtomicU64,
    has_started: AtomicBool,
    has_worked: AtomicBool,
    tracing: Tracing,
}

struct Worker {
    runner: RunnerLink,
    sandbox: Sandbox,
}

enum Attempt {
    Answered(JobStatus),
    /// Says nothing about the candidate, and is worth another try.
    Lost(String),
}

impl Executor {
    pub fn new(setup: Setup) -> Result<Self> {
        // Asked now, while its file is still there.
        own_program::own_program()?;
        if setup.memory_limit.is_some() && !platform::CAN_LIMIT_MEMORY {
            bail!("this system has no limit on the memory of a process; leave out --memory-limit");
        }
        let plan = if setup.private {
            let named = named_paths(&setup.command_words, setup.folder.path());
            let mirror = Mirror::plan(&setup.folder, &setup.excluded, &named)?;
            SandboxPlan::mirroring(mirror, &setup.work_dir).with_context(|| no_room(&setup.work_dir))?
        } else {
            SandboxPlan::sharing(setup.folder.path())
        };
        let launcher = setup.launcher.split_first();
        Ok(Self {
            folder: setup.folder,
            linked: plan.mirror.as_ref().map_or_else(Vec::new, |mirror| mirror.linked.clone()),
            plan: Mutex::new(Arc::new(plan)),
            has_started: AtomicBool::new(false),
            work_dir: setup.work_dir,
            launcher: launcher.map(|(program, args)| Launcher { program: program.clone(), args: args.to_vec() }),
            memory_limit: setup.memory_limit,
            idle: Mutex::default(),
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
        &self.linked
    }

    /// How often a command was started, cancelled runs included.
    pub fn starts(&self) -> u64 {
        self.starts.load(Relaxed)
    }

    pub fn run(&self, request: Request, cancel: &Cancel) -> Result<Run> {
        self.run_within(request, None, cancel)
    }

    /// A run whose processes together use `processor_time` is stopped, and ends as [`Ending::OutOfProcessorTime`].
    pub fn run_within(&self, request: Request, processor_time: Option<Duration>, cancel: &Cancel) -> Result<Run> {
        let limits = Limits { memory: self.memory_limit, processor_time };
        let plan = Arc::clone(&lock(&self.plan));
        let Some(mirror) = plan.mirror.as_ref().filter(|_| !self.has_started.swap(true, Relaxed)) else {
            return self.run_undisturbed(request, limits, cancel);
        };
        // What the first run writes through a link, later runs must not share.
        let before = mirror.shared_files();
        let run = self.run_undisturbed(request, limits, cancel)?;
        if let Some(mirror) = mirror.with_changes_since(&before) {
            let plan = SandboxPlan::mirroring(mirror, &self.work_dir).with_context(|| no_room(&self.work_dir))?;
            *lock(&self.plan) = Arc::new(plan);
        }
        Ok(run)
    }

    fn run_undisturbed(&self, request: Request, limits: Limits, cancel: &Cancel) -> Result<Run> {
        let run = |stack| {
            self.run_until_answered(Request { watch: Watch { stack, ..request.watch }, ..request }, limits, cancel)
        };
        if request.watch.stack { self.tracing.run_with_stack(run) } else { Ok(run(false)?.0) }
    }

    /// A run that is lost is repeated, and in the end an error. Also tells whether tracing is known to have disturbed it.
    fn run_until_answered(&self, request: Request, limits: Limits, cancel: &Cancel) -> Result<(Run, bool)> {
        let mut attempts = 0;
        while !cancel.is_cancelled() {
            let mut worker = self.ready_worker(request.files)?;
            let job = self.job(&worker.sandbox, request, limits)?;
            let attempt = match &self.launcher {
                Some(launcher) => self.attempt_on_node(launcher, &mut worker, &job, cancel)?,
                None => self.attempt_here(&mut worker, job, cancel),
            };
            let trouble = match attempt {
                Attempt::Answered(JobStatus::Ended { exit, elapsed }) => {
                    let was_disturbed = matches!(exit.trace, TraceResult::Disturbed);
                    let run = collect(&worker.sandbox, request, exit, elapsed);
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

    fn release(&self, worker: Worker) {
        // Shared storage may show a node's changes late, so a sandbox there is not used twice.
        if self.launcher.is_none() {
            lock(&self.idle).push(worker);
        }
    }

    fn cannot_start(&self, command: &UserCommand, error: &str) -> String {
        let cause = why_it_cannot_start(command, &self.folder, None).unwrap_or_else(|| {
            let work_dir = self.work_dir.display();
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

    fn ready_worker(&self, files: &[GivenFile]) -> Result<Worker> {
        let plan = Arc::clone(&lock(&self.plan));
        let idle = lock(&self.idle).pop();
        // On Windows, a file of the last run cannot be removed while a virus scanner has it open. A new sandbox helps.
        if let Some(mut worker) = idle
            && Arc::ptr_eq(&worker.sandbox.plan, &plan)
            && worker.sandbox.prepare(files).is_ok()
        {
            return Ok(worker);
        }
        let sandbox = Sandbox::create(&self.work_dir, plan).with_context(|| no_room(&self.work_dir))?;
        let mut worker = Worker { runner: RunnerLink::start(sandbox.root())?, sandbox };
        worker.sandbox.prepare(files).with_context(|| no_room(&self.work_dir))?;
        Ok(worker)
    }

    fn job(&self, sandbox: &Sandbox, request: Request, limits: Limits) -> Result<Job> {
        let folder = sandbox.working_folder();
        let given = sandbox.given_files();
        let given: Vec<&Path> = given.iter().map(PathBuf::as_path).collect();
        let mut args = request.command.with_paths(&given, &sandbox.output_file());
        let program = PathBuf::from(args.remove(0));
        let program = if program.parent() == Some(Path::new("")) {
            program
        } else if self.launcher.is_none() && program == own_program::own_program()? {
            own_program::on_this_machine()?.to_owned()
        } else {
            folder.join(program).components().collect()
        };
        let temporary = platform::TEMPORARY_FOLDER_VARIABLES.iter().map(|&name| (name, sandbox.temporary_folder()));
        Ok(Job {
            program: program.into(),
            args,
            env: temporary.chain([("PWD", folder.clone())]).map(|(name, path)| (name.into(), path.into())).collect(),
            folder: folder.into(),
            logs: request.watch.output.then(|| sandbox.logs().map(OsString::from)),
            keeps_logs_whole: false,
            is_traced: request.watch.stack,
            timeout: request.timeout,
            limits,
            launches: None,
        })
    }

    fn attempt_here(&self, worker: &mut Worker, job: Job, cancel: &Cancel) -> Attempt {
        let status = worker.runner.run(job, cancel);
        self.starts.fetch_add((!matches!(status, Some(JobStatus::CannotStart(_)))).into(), Relaxed);
        status.map_or_else(|| Attempt::Lost(RUNNER_LOST.to_owned()), Attempt::Answered)
    }

    fn attempt_on_node(&self, launcher: &Launcher, worker: &mut Worker, job: &Job, cancel: &Cancel) -> Result<Attempt> {
        let executable = own_program::on_any_machine()?;
        let mailbox = Mailbox::at(&worker.sandbox.log_folder());
        mailbox.post(job).with_context(|| format!("cannot write to {}", self.work_dir.display()))?;
        let launch = worker.runner.run(launcher.job(executable, &mailbox, self.folder.path()), cancel);
        let launcher_ending = match launch {
            Some(JobStatus::CannotStart(error)) => {
                bail!("cannot start the launcher {}: {error}; check --launcher", launcher.program.display())
            }
            Some(JobStatus::Ended { exit, .. }) => Some(exit.ending),
            Some(JobStatus::Cancelled) | None => None,
        };
        let status =
            if launcher_ending.is_some_and(Ending::is_success) { mailbox.await_status() } else { mailbox.status() };
        self.starts.fetch_add(mailbox.was_accepted().into(), Relaxed);
        Ok(match (status, launcher_ending) {
            (Some(status), _) => Attempt::Answered(status),
            _ if cancel.is_cancelled() => Attempt::Answered(JobStatus::Cancelled),
            (None, ending) => Attempt::Lost(format!(
                "time and again, the launcher {} and left no status of the run. It must wait for the run, and \
                 every node must see {} and the --work-dir {}\n{}",
                ending.map_or("was stopped".into(), |ending| ending.to_string()),
                executable.display(),
                self.work_dir.display(),
                read_log(&mailbox.launcher_log()).lines().take(20).collect::<Vec<_>>().join("\n"),
            )),
        })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn no_room(work_dir: &Path) -> String {
    format!("cannot fill a sandbox in {}; name another place with --work-dir", work_dir.display())
}

fn collect(sandbox: &Sandbox, request: Request, Exit { ending, trace }: Exit, elapsed: Duration) -> Run {
    let stack = match trace {
        TraceResult::Crash(stack) => Some(stack),
        TraceResult::Nothing | TraceResult::Disturbed => None,
    };
    let mut run = Run { ending, elapsed, stdout: String::new(), stderr: String::new(), written: None, stack };
    if request.watch.output {
        let root = sandbox.root().to_string_lossy().into_owned();
        // On Windows, tools also print a path with its backslashes turned or doubled.
        let mut spellings = vec![root.replace('\\', "/"), root.replace('\\', r"\\"), root];
        spellings.dedup();
        let masked = |text| spellings.iter().fold(text, |text: String, root| text.replace(root, SANDBOX_IN_OUTPUT));
        [run.stdout, run.stderr] = sandbox.logs().map(|log| masked(read_log(&log)));
        run.written = Some(sandbox.output_file()).filter(|file| file.is_file()).and_then(|file| fs::read(file).ok());
    }
    run
}

#[cfg(unix)]
#[cfg(test)]
mod tests {
    use super::*;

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
