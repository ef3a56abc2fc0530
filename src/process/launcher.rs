//! Starting a run through a cluster's launcher.
//!
//! The launcher's own exit status mixes its failures with the command's, so only the status file
//! that the runner writes on the node counts.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use super::job::{Job, Status};
use super::run::read_log;
use super::runner;

/// `srun` needs a moment to take its step down; killed at once, it leaves the step running.
const GRACE: Duration = Duration::from_secs(10);

pub struct Launcher {
    pub program: OsString,
    pub args: Vec<OsString>,
}

impl Launcher {
    /// The job on this machine, started in `folder`, that has `executable` do the job in `mailbox` on a node.
    pub fn job(&self, executable: &Path, mailbox: &Mailbox, folder: &Path) -> Job {
        let runner = [executable.into(), runner::SUBCOMMAND.into(), runner::ONCE.into(), mailbox.0.clone().into()];
        Job {
            program: self.program.clone(),
            args: self.args.iter().cloned().chain(runner).collect(),
            folder: folder.into(),
            logs: Some([mailbox.launcher_log().into(), mailbox.launcher_log().into()]),
            grace: Some(GRACE),
            ..Job::default()
        }
    }
}

/// A folder on shared storage through which one job goes to a node and its status comes back.
#[derive(Clone)]
pub struct Mailbox(PathBuf);

impl Mailbox {
    pub fn at(folder: &Path) -> Self {
        Self(folder.to_owned())
    }

    pub fn post(&self, job: &Job) -> Result<()> {
        Ok(fs::write(self.job_file(), serde_json::to_vec(job)?)?)
    }

    pub fn holds_job(&self) -> bool {
        self.job_file().try_exists().unwrap_or(true)
    }

    pub fn accept(&self) -> Result<Job> {
        let job = fs::read(self.job_file())
            .with_context(|| format!("this node cannot read {}; is it on shared storage?", self.0.display()))?;
        // A launcher that starts several tasks would have them all run in one sandbox.
        fs::File::create_new(self.accepted_file())
            .context("cannot claim the run; does the launcher start one task?")?;
        Ok(serde_json::from_slice(&job)?)
    }

    pub fn was_accepted(&self) -> bool {
        self.accepted_file().exists()
    }

    pub fn answer(&self, status: &Status) -> Result<()> {
        Ok(fs::write(self.status_file(), serde_json::to_vec(status)?)?)
    }

    /// A status that was cut short does not parse, and so counts as none.
    pub fn status(&self) -> Option<Status> {
        serde_json::from_slice(&fs::read(self.status_file()).ok()?).ok()
    }

    /// Like `status`, but allows a network file system a second to show the file.
    pub fn await_status(&self) -> Option<Status> {
        (0..10).find_map(|_| {
            self.status().or_else(|| {
                thread::sleep(Duration::from_millis(100));
                // Opening the folder makes an NFS client drop what it has cached about it.
                let _ = fs::read_dir(&self.0);
                None
            })
        })
    }

    pub fn launcher_output(&self) -> String {
        read_log(&self.launcher_log())
    }

    fn job_file(&self) -> PathBuf {
        self.0.join("job.json")
    }

    fn accepted_file(&self) -> PathBuf {
        self.0.join("accepted")
    }

    fn status_file(&self) -> PathBuf {
        self.0.join("status.json")
    }

    fn launcher_log(&self) -> PathBuf {
        self.0.join("launcher")
    }
}
