//! The reducer's end of a runner on this machine.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Instant;

use super::job::{Job, Order, Status};
use super::{nap, platform, runner};
use crate::cancel::Cancel;

/// A runner that stays for many jobs, since starting one costs more than all else we do for a run.
pub struct RunnerLink {
    process: Child,
    answers: Receiver<Status>,
}

impl RunnerLink {
    /// Starts `executable` as a runner, which removes `sandbox` when the link closes or we die.
    pub fn start(executable: &Path, sandbox: &Path) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let (sender, answers) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let mut statuses = BufReader::new(reader).lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
            statuses.try_for_each(|status| sender.send(status))
        })?;
        let mut command = Command::new(executable);
        command.args([runner::SUBCOMMAND, runner::SERVE]).arg(sandbox).stdin(Stdio::piped()).stdout(writer);
        // Out of our group, it survives whatever kills that group, and cleans up.
        platform::start_own_group(&mut command);
        Ok(Self { process: command.spawn()?, answers })
    }

    /// Gives `None` if the runner died.
    pub fn run(&mut self, job: Job, cancel: &Cancel) -> Option<Status> {
        self.send(&Order::Run(Box::new(job)))?;
        let started = Instant::now();
        while !cancel.is_cancelled() {
            match self.answers.recv_timeout(nap(started.elapsed())) {
                Err(RecvTimeoutError::Timeout) => {}
                answer => return answer.ok(),
            }
        }
        self.send(&Order::Cancel)?;
        self.answers.recv().ok()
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
    }
}
