//! One run of the command on a test case.

use std::time::Duration;

use anyhow::Result;

use crate::cancel::{Cancel, Cancelled};
use crate::engine::Halt;
use crate::input::TestCase;
use crate::process::{Executor, Request, Run, UserCommand, Watch};

/// Also what a tool gets past the time limit, before any run has been timed.
pub const MIN_DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
const DEFAULT_TIMEOUT_IN_FIRST_RUNS: u32 = 10;

/// How the command is run.
#[derive(Clone)]
pub struct Invocation<'a> {
    pub executor: &'a Executor,
    pub command: UserCommand,
    pub timeout: Option<Duration>,
}

impl Invocation<'_> {
    pub fn run(&self, case: &TestCase, watch: Watch, cancel: &Cancel) -> Result<Run> {
        let files = &case.files(cancel)?;
        self.executor.run(Request { command: &self.command, files, timeout: self.timeout, watch }, cancel)
    }
}

pub fn default_timeout(first_run: Duration) -> Duration {
    (first_run * DEFAULT_TIMEOUT_IN_FIRST_RUNS).max(MIN_DEFAULT_TIMEOUT)
}

/// Tells the engine whether an error is only the answer to its own cancelling.
pub fn into_halt(error: anyhow::Error) -> Halt<anyhow::Error> {
    if error.is::<Cancelled>() { Halt::Cancelled } else { Halt::Failed(error) }
}
