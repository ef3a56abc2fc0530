//! Runs the user's command on a file, from many threads at once, each run in a sandbox.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::command::{UserCommand, diagnosis::why_it_cannot_start};
use super::ending::{Ending, Exit};
use super::launcher::{Launcher, mailbox::Mailbox};
use super::platform;
use super::run::{Run, read_log};
use super::runner::job::{Job, JobStatus};
use super::runner::link::{RunnerLink, poll_interval};
use super::runner::own_program;
use super::sandbox::{GivenFile, Sandbox, SandboxPlan, folder::UserFolder, snapshot::Snapshot};
use super::trace::TraceResult;
use crate::cancel::{Cancel, Cancelled};

/// Until one run has worked, a lost one most likely means a wrong setup, which should be told soon.
const ATTEMPTS_AT_FIRST: u32 = 3;
const ATTEMPTS: u32 = 8;
/// Doubled after each lost attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// Stands for a sandbox's path in a run's output, so that the same failure reads the same in every run.
const SANDBOX_IN_OUTPUT: &str = "/sandbox";
const RUNNER_LOST: &str = "the process that watches over a run is killed each time; does the script signal its parent?";
/// What a build with AddressSanitizer prints in the place of its leaks, when it is traced.
const LEAK_CHECK_DISTURBED: &str = "LeakSanitizer does not work under ptrace";

pub struct Setup {
    pub folder: UserFolder,
    /// Whether runs work in a copy of the folder.
    pub private: bool,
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
    plan: SandboxPlan,
    linked: Vec<OsString>,
    work_dir: PathBuf,
    launcher: Option<Launcher>,
    memory_limit: Option<u64>,
    idle: Mutex<Vec<Worker>>,
    starts: AtomicU64,
    has_worked: AtomicBool,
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
        let (plan, linked) = if setup.private {
            let mut mirror = setup.folder.mirror(&setup.excluded)?;
            let read = Snapshot::create(&setup.work_dir).and_then(|snapshot| mirror.tree.read_into(&snapshot));
            read.with_context(|| no_room(&setup.work_dir))?;
            let linked = std::mem::take(&mut mirror.linked);
            (SandboxPlan::mirroring(mirror), linked)
        } else {
            (SandboxPlan::sharing(setup.folder.path()), Vec::new())
        };
        let launcher = setup.launcher.split_first();
        Ok(Self {
            folder: setup.folder,
            plan,
            linked,
            work_dir: setup.work_dir,
            launcher: launcher.map(|(program, args)| Launcher { program: program.clone(), args: args.to_vec() }),
            memory_limit: setup.memory_limit,
            idle: Mutex::default(),
            starts: AtomicU64::new(0),
            has_worked: AtomicBool::new(false),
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

    /// A run that is lost is repeated, and in the end an error. One that tracing has disturbed is repeated without.
    pub fn run(&self, mut request: Request, cancel: &Cancel) -> Result<Run> {
        let mut attempts = 0;
        while !cancel.is_cancelled() {
            let mut worker = self.ready_worker(request.files)?;
            let job = self.job(&worker.sandbox, request)?;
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
                    if request.watch.stack && (was_disturbed || run.stderr.contains(LEAK_CHECK_DISTURBED)) {
                        request.watch.stack = false;
                        continue;
                    }
                    return Ok(run);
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
            self.idle_workers().push(worker);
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

    fn idle_workers(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn ready_worker(&self, files: &[GivenFile]) -> Result<Worker> {
        let idle = self.idle_workers().pop();
        let mut worker = match idle {
            Some(worker) => worker,
            None => {
                let sandbox = Sandbox::create(&self.work_dir).with_context(|| no_room(&self.work_dir))?;
                Worker { runner: RunnerLink::start(sandbox.root())?, sandbox }
            }
        };
        worker.sandbox.prepare(&self.plan, files).with_context(|| no_room(&self.work_dir))?;
        Ok(worker)
    }

    fn job(&self, sandbox: &Sandbox, request: Request) -> Result<Job> {
        let folder = sandbox.working_folder(&self.plan);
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
            memory_limit: self.memory_limit,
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
        let root = sandbox.root().to_string_lossy();
        [run.stdout, run.stderr] = sandbox.logs().map(|log| read_log(&log).replace(&*root, SANDBOX_IN_OUTPUT));
        run.written = Some(sandbox.output_file()).filter(|file| file.is_file()).and_then(|file| fs::read(file).ok());
    }
    run
}
