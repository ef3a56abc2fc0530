//! Runs the command on a module and looks for the failure, as often as the retries allow.

use std::time::Duration;

use anyhow::{Result, bail};

use super::checks::Checks;
use super::failure::Failure;
use crate::cancel::Cancel;
use crate::input::ByteOrder;
use crate::process::{Executor, Request, Run, UserCommand, why_it_cannot_start};

const MIN_DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
const DEFAULT_TIMEOUT_IN_FIRST_RUNS: u32 = 10;

/// How the command is run. Modules come in little-endian, and it sees them in `order`.
#[derive(Clone)]
pub struct Invocation<'a> {
    pub executor: &'a Executor,
    pub command: UserCommand,
    pub order: ByteOrder,
    pub timeout: Option<Duration>,
    pub retries: u32,
}

pub enum FirstRun {
    Interesting(Failure, Run),
    /// The text completes "the command ...".
    Dull(String, Run),
}

impl Invocation<'_> {
    /// Learns the failure from the input. Gives `None` if cancelled.
    pub fn learn(&self, checks: &Checks, input: &[u8], cancel: &Cancel) -> Result<Option<FirstRun>> {
        let mut retries = 0..self.retries;
        loop {
            let Some(run) = self.run(input, true, cancel)? else { return Ok(None) };
            if run.ending.is_failure_to_start()
                && let Some(cause) = why_it_cannot_start(&self.command, self.executor.folder(), Some(run.ending))
            {
                bail!("cannot start the command: {cause}");
            }
            match checks.learn(&run, cancel)? {
                _ if cancel.is_cancelled() => return Ok(None),
                Ok(failure) => return Ok(Some(FirstRun::Interesting(failure, run))),
                Err(lack) if retries.next().is_none() => return Ok(Some(FirstRun::Dull(lack, run))),
                Err(_) => {}
            }
        }
    }

    /// One run. Gives `None` if cancelled.
    pub fn run(&self, module: &[u8], capture: bool, cancel: &Cancel) -> Result<Option<Run>> {
        let files = &[crate::process::GivenFile { extension: "spv".into(), content: self.order.apply(module) }];
        let watch = crate::process::Watch { output: capture, stack: false };
        let run = self.executor.run(Request { command: &self.command, files, timeout: self.timeout, watch }, cancel);
        run.map(Some).or_else(|error| if cancel.is_cancelled() { Ok(None) } else { Err(error) })
    }
}

pub fn default_timeout(first_run: &Run) -> Duration {
    (first_run.elapsed * DEFAULT_TIMEOUT_IN_FIRST_RUNS).max(MIN_DEFAULT_TIMEOUT)
}

#[derive(Clone)]
pub struct Tester<'a> {
    pub invocation: Invocation<'a>,
    pub failure: Failure,
}

/// The verdict on a module, and the run that settled it.
pub struct Trial {
    pub interesting: bool,
    pub run: Run,
}

impl Tester<'_> {
    /// The verdict alone, which spares a script's output the trip to disk. Gives `None` if cancelled.
    pub fn verdict(&self, module: &[u8], cancel: &Cancel) -> Result<Option<bool>> {
        Ok(self.try_module(module, self.failure.needs_output(), cancel)?.map(|trial| trial.interesting))
    }

    /// Gives `None` if cancelled.
    pub fn trial(&self, module: &[u8], cancel: &Cancel) -> Result<Option<Trial>> {
        self.try_module(module, true, cancel)
    }

    fn try_module(&self, module: &[u8], capture: bool, cancel: &Cancel) -> Result<Option<Trial>> {
        let mut retries = 0..self.invocation.retries;
        loop {
            let Some(run) = self.invocation.run(module, capture, cancel)? else { return Ok(None) };
            let Some(interesting) = self.failure.shows_in(&run, cancel)? else { return Ok(None) };
            if interesting || retries.next().is_none() {
                return Ok(Some(Trial { interesting, run }));
            }
        }
    }
}
