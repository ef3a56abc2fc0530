//! All that is known at the end of a reduction. The summary, the statistics and the bundle are made from it.

use std::time::Duration;

use anyhow::Result;

use super::config::{Config, Source};
use super::confirm::LastRun;
use super::explain::SourceLead;
use super::{amber, privacy};
use crate::cancel::Cancel;
use crate::engine::{PassStats, Stop};
use crate::experiment::Experiment;
use crate::failure::{Evidence, Failure};
use crate::input::TestCase;
use crate::output::{Comments, Output, Secrets};
use crate::process::UserCommand;
use crate::tools::validator::{Answer, Validator};
use crate::vulkan::DeviceDescription;
use crate::vulkan::amber::AmberScript;

pub struct Findings<'a> {
    pub config: &'a Config,
    pub source: Source,
    pub input: TestCase,
    pub result: TestCase,
    /// For each module of the result, why each instruction is there and, unless it is anonymous, its line of source.
    pub comments: Vec<Comments>,
    /// Under `--anonymize` this is for standard error only.
    pub source_lead: SourceLead,
    /// For each module of the result; `None` if it was not validated.
    pub validity: Vec<Option<Validity>>,
    /// The text of the input that `--anonymize` had to leave.
    pub leftover_text: Vec<String>,
    /// Where the result was written.
    pub output: Output,

    /// After `--find-pass`, these have the short command.
    pub experiment: Experiment,
    pub command: UserCommand,
    /// Of `--good` or `--good-device`.
    pub good_command: Option<UserCommand>,
    pub failure: Failure,
    /// Of one run: the user's, the default, or the time of `--hang`.
    pub timeout: Duration,
    /// How many runs it may take until the failure shows.
    pub tries: u32,
    pub last_run: LastRun,

    pub stop: Stop,
    pub steps: u64,
    pub passes: Vec<PassStats>,
    pub timeouts: u64,
    /// How many different failures were met on the way.
    pub other_failures: usize,
    /// Every start of the command.
    pub runs: u64,
    pub elapsed: Duration,

    /// Ends a further run of the command, at a signal or soon after the time limit.
    pub cancel_running: Cancel,
    /// Ends a tool that helps to write the result. After a signal it leaves a moment for that.
    pub cancel_writing: Cancel,
}

pub struct Validity {
    /// With its options and the environment that was chosen.
    pub validator: Validator,
    pub input_is_valid: bool,
    pub answer: Answer,
}

impl Findings<'_> {
    pub fn is_anonymous(&self) -> bool {
        self.config.steering.anonymize
    }

    /// What must not be shared with the result, under `--anonymize`.
    pub fn secrets(&self) -> Option<Secrets> {
        privacy::secrets(self.config, &self.source, &self.input, Some(&self.result))
    }

    /// The result as a script that builds and runs the same pipeline, under `--vulkan`.
    pub fn amber_script(&self) -> Option<Result<AmberScript>> {
        self.device()?;
        Some(amber::script(&self.experiment, &self.failure, &self.result, &self.cancel_writing))
    }

    pub fn device(&self) -> Option<&DeviceDescription> {
        self.experiment.subject.device()
    }

    pub fn good_device(&self) -> Option<&DeviceDescription> {
        self.experiment.good.as_ref()?.device()
    }

    /// Of the last run on the result, if there was time for it.
    pub fn evidence(&self) -> Option<Evidence<'_>> {
        let LastRun::Showed(observation) = &self.last_run else { return None };
        Some(self.experiment.evidence(observation, &self.cancel_writing))
    }
}
