//! A subject runs a test case to an observation.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;

use super::data::DataChoice;
use crate::cancel::Cancel;
use crate::input::TestCase;
use crate::process::{Executor, Request, Run, UserCommand, Watch, shell_line};
use crate::vulkan::DeviceDescription;

/// The defaults are those of a command of the user's.
pub trait Subject: Send + Sync {
    /// The command that runs a test case on this data.
    fn command(&self, data: &DataChoice) -> Result<UserCommand>;

    /// Tells this subject from others in a stored state.
    fn identity(&self) -> String;

    /// The user's own words in the command. They name the files that a verdict depends on.
    fn users_words(&self) -> Vec<OsString> {
        Vec::new()
    }

    fn observe(&self, case: &TestCase, conditions: Conditions) -> Result<Observation> {
        let run = conditions.run(&self.command(conditions.data)?, case)?;
        Ok(Observation { case: case.clone(), run, product: Product::Module, not_tried: None })
    }

    fn device(&self) -> Option<&DeviceDescription> {
        None
    }

    /// Whether it is known to run shaders on our data, and not only to compile them.
    fn executes_shaders(&self) -> bool {
        false
    }

    /// How long a first run may take if the user has set no timeout.
    fn patience(&self) -> Option<Duration> {
        None
    }
}

/// How one run is made.
#[derive(Clone, Copy)]
pub struct Conditions<'a> {
    pub executor: &'a Executor,
    pub data: &'a DataChoice,
    pub timeout: Option<Duration>,
    /// Of all processes of the run together.
    pub processor_time: Option<Duration>,
    pub watch: Watch,
    pub cancel: &'a Cancel,
}

/// What a subject did with a test case.
#[derive(Clone, Debug)]
pub struct Observation {
    pub case: TestCase,
    pub run: Run,
    pub product: Product,
    /// Why the run says nothing about the subject, if it does not. The text completes "the command ...".
    pub not_tried: Option<String>,
}

/// What a run leaves when it succeeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    /// A module in `{out}`, if anything.
    Module,
    /// The values that the shader computed, as `printout` reads them.
    Results,
}

impl Conditions<'_> {
    /// For a run whose crash needs no site.
    pub fn untraced(self) -> Self {
        Self { watch: Watch { stack: false, ..self.watch }, ..self }
    }

    pub(super) fn run(self, command: &UserCommand, case: &TestCase) -> Result<Run> {
        let Self { executor, timeout, processor_time, watch, cancel, .. } = self;
        executor.run_within(Request { command, files: &case.files(cancel)?, timeout, watch }, processor_time, cancel)
    }
}

impl Subject for UserCommand {
    fn command(&self, _: &DataChoice) -> Result<UserCommand> {
        Ok(self.clone())
    }

    fn identity(&self) -> String {
        match self {
            Self::Words(words) => shell_line(words),
            Self::ShellLine(line) => line.to_string_lossy().into_owned(),
        }
    }

    fn users_words(&self) -> Vec<OsString> {
        self.words()
    }
}
