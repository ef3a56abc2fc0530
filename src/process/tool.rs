//! The one way to run a helper tool, such as the validator: always with a timeout, and under a runner.
//!
//! The runner kills whatever the tool has started and removes its files, even if we are killed ourselves.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::ending::Ending;
use super::platform;
use super::run::read_log;
use super::runner::job::{Job, JobStatus};
use super::runner::link::RunnerLink;
use super::sandbox::{create_root, tree::overwrite};
use crate::cancel::{Cancel, Cancelled};
use crate::threads::lock;

/// The program that the user means by `name`: one on PATH, or else a file of the current folder.
pub fn find_tool(name: &Path) -> Option<PathBuf> {
    let here = || platform::program_spellings(name).into_iter().find(|file| platform::is_program(file));
    which::which(name).ok().or_else(|| std::path::absolute(here()?).ok())
}

/// Runs tools, from many threads at once.
#[derive(Debug)]
pub struct ToolRunner {
    folder: PathBuf,
    idle: Mutex<Vec<ToolWorker>>,
}

/// A runner and the files for its tools. They are used again and again, since making them costs as much as a run.
#[derive(Debug)]
struct ToolWorker {
    runner: RunnerLink,
    input: PathBuf,
    inputs: PathBuf,
    stdout: PathBuf,
    stderr: PathBuf,
}

/// What a tool's last argument names.
#[derive(Clone, Copy)]
pub enum ToolInput<'a> {
    Nothing,
    File(&'a [u8]),
    /// The name and the content of each file in it.
    Folder(&'a [(String, &'a [u8])]),
}

/// What a tool did.
pub struct ToolOutput {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl ToolOutput {
    /// Both streams as text.
    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned() + &self.stderr
    }
}

impl ToolRunner {
    /// The name of the file that holds a single input.
    pub const INPUT_NAME: &str = "module.spv";

    /// The files for the tools' input and output go into `folder`.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), idle: Mutex::default() }
    }

    /// Runs the program of `command` with its arguments, its folder and the variables that it sets.
    ///
    /// A file that holds `input`, if there is any, is the last argument.
    pub fn run(
        &self,
        command: &Command,
        input: Option<&[u8]>,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<ToolOutput> {
        self.run_on(command, input.map_or(ToolInput::Nothing, ToolInput::File), timeout, cancel)
    }

    /// As `run`, for any kind of input.
    pub fn run_on(
        &self,
        command: &Command,
        input: ToolInput,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<ToolOutput> {
        cancel.check()?;
        let idle = lock(&self.idle).pop();
        let mut worker = match idle {
            Some(worker) => worker,
            None => self.new_worker()?,
        };
        let last_argument = worker.prepare(input).with_context(|| self.no_room())?;
        let job = worker.job(command, last_argument, timeout);
        let name = command.get_program().display();
        let output = match worker.runner.run(job, cancel) {
            Some(JobStatus::Ended { exit, .. }) => worker.output(exit.ending),
            Some(JobStatus::CannotStart(error)) => bail!("cannot run {name}: {error}"),
            _ if cancel.is_cancelled() => Err(Cancelled.into()),
            _ => bail!("the process that watches over {name} was killed; start again"),
        };
        if worker.runner.is_alive() {
            lock(&self.idle).push(worker);
        }
        output
    }

    fn new_worker(&self) -> Result<ToolWorker> {
        let root = create_root(&self.folder).with_context(|| self.no_room())?;
        let [input, inputs, stdout, stderr] =
            [Self::INPUT_NAME, "modules", "stdout", "stderr"].map(|name| root.join(name));
        Ok(ToolWorker { runner: RunnerLink::start(&root)?, input, inputs, stdout, stderr })
    }

    fn no_room(&self) -> String {
        format!("cannot write to {}; make room there, or name another --work-dir", self.folder.display())
    }
}

impl ToolWorker {
    /// Gives the path of the input.
    fn prepare(&self, input: ToolInput) -> io::Result<Option<&Path>> {
        for log in [&self.stdout, &self.stderr] {
            if !log.metadata().is_ok_and(|metadata| metadata.len() == 0) {
                File::create(log)?;
            }
        }
        match input {
            ToolInput::Nothing => Ok(None),
            ToolInput::File(content) => overwrite(&self.input, content).map(|()| Some(&*self.input)),
            ToolInput::Folder(files) => {
                fs::create_dir_all(&self.inputs)?;
                for entry in fs::read_dir(&self.inputs)? {
                    let entry = entry?;
                    if !files.iter().any(|(name, _)| entry.file_name() == **name) {
                        fs::remove_file(entry.path())?;
                    }
                }
                files.iter().try_for_each(|(name, content)| overwrite(&self.inputs.join(name), content))?;
                Ok(Some(&self.inputs))
            }
        }
    }

    fn job(&self, command: &Command, input: Option<&Path>, timeout: Duration) -> Job {
        let mut args: Vec<OsString> = command.get_args().map(OsString::from).collect();
        args.extend(input.map(OsString::from));
        Job {
            program: command.get_program().into(),
            args,
            folder: command.get_current_dir().unwrap_or(Path::new(".")).into(),
            env: command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into()))).collect(),
            logs: Some([self.stdout.clone().into(), self.stderr.clone().into()]),
            keeps_logs_whole: true,
            timeout: Some(timeout),
            ..Job::default()
        }
    }

    fn output(&self, ending: Ending) -> Result<ToolOutput> {
        if ending == Ending::TimedOut {
            return Ok(ToolOutput { ending, stdout: Vec::new(), stderr: String::new() });
        }
        let stdout = fs::read(&self.stdout).with_context(|| format!("cannot read {}", self.stdout.display()))?;
        Ok(ToolOutput { ending, stdout, stderr: read_log(&self.stderr) })
    }
}
