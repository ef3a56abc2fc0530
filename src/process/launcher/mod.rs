//! Starting a run through a cluster's launcher.
//!
//! The launcher's own exit status mixes its failures with the command's, so only the status file
//! that the runner writes on the node counts.

pub mod mailbox;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use self::mailbox::Mailbox;
use super::runner::job::{Attempt, Job, JobStatus, ONCE, SUBCOMMAND};
use super::runner::{link::RunnerLink, own_program};
use super::{ending::Ending, run::read_log};
use crate::cancel::Cancel;

pub struct Launcher {
    program: OsString,
    args: Vec<OsString>,
    /// Where the launcher itself is started.
    folder: PathBuf,
    work_dir: PathBuf,
}

impl Launcher {
    /// Gives `None` if there are no words.
    pub fn new(words: &[OsString], folder: &Path, work_dir: &Path) -> Option<Self> {
        let (program, args) = words.split_first()?;
        Some(Self { program: program.clone(), args: args.to_vec(), folder: folder.into(), work_dir: work_dir.into() })
    }

    /// Has `job` done on a node. `runner` watches over the launcher on this machine.
    pub fn run(&self, job: &Job, mailbox: &Mailbox, runner: &mut RunnerLink, cancel: &Cancel) -> Result<Attempt> {
        let executable = own_program::on_any_machine()?;
        mailbox.post(job).with_context(|| format!("cannot write to {}", self.work_dir.display()))?;
        let launch = runner.run(self.job(executable, mailbox), cancel);
        let launcher_ending = match launch {
            Some(JobStatus::CannotStart(error)) => {
                bail!("cannot start the launcher {}: {error}; check --launcher", self.program.display())
            }
            Some(JobStatus::Ended { exit, .. }) => Some(exit.ending),
            Some(JobStatus::Cancelled) | None => None,
        };
        let status =
            if launcher_ending.is_some_and(Ending::is_success) { mailbox.await_status() } else { mailbox.status() };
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

    /// The job on this machine that has `executable` do the job in `mailbox` on a node.
    fn job(&self, executable: &Path, mailbox: &Mailbox) -> Job {
        let runner = [executable.into(), SUBCOMMAND.into(), ONCE.into(), mailbox.folder().into()];
        Job {
            program: self.program.clone(),
            args: self.args.iter().cloned().chain(runner).collect(),
            folder: self.folder.clone().into(),
            logs: Some([mailbox.launcher_log().into(), mailbox.launcher_log().into()]),
            launches: Some(mailbox.folder().into()),
            ..Job::default()
        }
    }
}
