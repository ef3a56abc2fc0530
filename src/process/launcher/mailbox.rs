//! The files through which one job goes to a node of a cluster, and its status comes back.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::process::runner::job::{Job, JobStatus};

/// A folder on shared storage.
#[derive(Clone)]
pub struct Mailbox(PathBuf);

impl Mailbox {
    pub fn at(folder: &Path) -> Self {
        Self(folder.to_owned())
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn post(&self, job: &Job) -> Result<()> {
        Ok(fs::write(self.job_file(), serde_json::to_vec(job)?)?)
    }

    /// Ends the job on its node, or keeps it from starting.
    pub fn withdraw(&self) {
        let _ = fs::remove_file(self.job_file());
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

    pub fn answer(&self, status: &JobStatus) -> Result<()> {
        Ok(fs::write(self.status_file(), serde_json::to_vec(status)?)?)
    }

    /// A status that was cut short does not parse, and so counts as none.
    pub fn status(&self) -> Option<JobStatus> {
        serde_json::from_slice(&fs::read(self.status_file()).ok()?).ok()
    }

    /// Like `status`, but allows a network file system a second to show the file.
    pub fn await_status(&self) -> Option<JobStatus> {
        for _ in 0..10 {
            if let Some(status) = self.status() {
                return Some(status);
            }
            thread::sleep(Duration::from_millis(100));
            // Opening the folder makes an NFS client drop what it has cached about it.
            let _ = fs::read_dir(&self.0);
        }
        None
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

    pub fn launcher_log(&self) -> PathBuf {
        self.0.join("launcher")
    }
}
