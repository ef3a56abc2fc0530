//! The reducer's end of a runner on this machine.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::job::{Job, JobStatus, Order, SERVE, SUBCOMMAND};
use super::own_program;
use crate::cancel::Cancel;
use crate::process::{platform, sandbox};

/// A runner that stays for many jobs, since starting one costs more than all else we do for a run.
#[derive(Debug)]
pub struct RunnerLink {
    root: PathBuf,
    process: Child,
    answers: Receiver<JobStatus>,
}

impl RunnerLink {
    /// Starts a runner. From now on, the sandbox at `root` is removed when the link closes or we die.
    pub fn start(root: &Path) -> Result<Self> {
        let started = own_program::on_this_machine().and_then(|executable| {
            Self::spawn(executable, root).context("cannot start a process to watch over a run; ask for fewer jobs")
        });
        started.inspect_err(|_| sandbox::discard(root))
    }

    fn spawn(executable: &Path, root: &Path) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let (sender, answers) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let mut statuses = BufReader::new(reader).lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
            statuses.try_for_each(|status| sender.send(status))
        })?;
        let mut command = Command::new(executable);
        command.args([SUBCOMMAND, SERVE]).arg(root).stdin(Stdio::piped()).stdout(writer);
        // Out of our group, it survives whatever kills that group, and cleans up.
        platform::start_own_group(&mut command);
        Ok(Self { root: root.to_owned(), process: command.spawn()?, answers })
    }

    /// Gives `None` if the runner died.
    pub fn run(&mut self, job: Job, cancel: &Cancel) -> Option<JobStatus> {
        self.send(&Order::Run(Box::new(job)))?;
        let started = Instant::now();
        while !cancel.is_cancelled() {
            match self.answers.recv_timeout(poll_interval(started.elapsed())) {
                Err(RecvTimeoutError::Timeout) => {}
                answer => return answer.ok(),
            }
        }
        self.send(&Order::Cancel)?;
        self.answers.recv().ok()
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }

    fn send(&mut self, order: &Order) -> Option<()> {
        let line = serde_json::to_string(order).ok()? + "\n";
        self.process.stdin.as_mut()?.write_all(line.as_bytes()).ok()
    }
}

impl Drop for RunnerLink {
    fn drop(&mut self) {
        // `wait` first closes the runner's input, which tells it to end.
        let _ = self.process.wait();
        // A runner that was killed has left it.
        sandbox::discard(&self.root);
    }
}

/// How long to block before looking at a cancel flag again. It grows with the wait, so that a
/// long run costs few wake-ups and a cancelled one wastes only a small share of its time.
pub fn poll_interval(waited: Duration) -> Duration {
    (waited / 16).clamp(Duration::from_millis(15), Duration::from_millis(100))
}
