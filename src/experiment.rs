//! The question that a reduction asks of each test case, as a value.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::engine::Settings;
use crate::failure::checks::WrongResultCheck;
use crate::failure::{Check, Checks, Evidence, Terminal, Validation};
use crate::process::{Executor, UserCommand, Watch};
use crate::subject::{Conditions, DataChoice, Observation, Optimizer, Subject};

/// What something depends on, by a name that a user understands.
pub type Facts = BTreeMap<String, String>;

#[derive(Clone)]
pub struct Experiment {
    /// What has to fail.
    pub subject: Arc<dyn Subject>,
    /// The passes of an optimizer that are guilty for the input. A candidate has to fail under them too.
    pub guilty: Option<Optimizer>,
    /// What has to succeed on a candidate, such as an earlier release.
    pub good: Option<Arc<dyn Subject>>,
    pub checks: Checks,
    pub data: DataChoice,
    pub rules: Rules,
}

/// What a candidate has to obey before it is run.
#[derive(Clone)]
pub struct Rules {
    /// The engine's settings, but for those that only the input and the first run tell.
    pub steering: Settings,
    pub validation: Validation,
}

impl Experiment {
    pub fn with_subject(&self, subject: impl Subject + 'static) -> Self {
        Self { subject: Arc::new(subject), ..self.clone() }
    }

    pub fn command(&self) -> Result<UserCommand> {
        self.subject.command(&self.data)
    }

    /// The guilty passes, unless they are the subject.
    pub fn guilty_apart(&self) -> Option<&Optimizer> {
        self.guilty.as_ref().filter(|guilty| guilty.identity() != self.subject.identity())
    }

    pub fn has_further_subjects(&self) -> bool {
        self.good.is_some() || self.guilty_apart().is_some()
    }

    /// How the good subject has fallen short in `observation`, if it has. The text completes "the good command ...".
    pub fn flaw_of_good(&self, observation: &Observation, cancel: &Cancel) -> Result<Option<String>> {
        if observation.not_tried.is_some() || !observation.run.ending.is_success() {
            return Ok(observation.not_tried.clone().or_else(|| Some(observation.run.ending.to_string())));
        }
        let evidence = self.evidence(observation, cancel);
        // A script's success is the failure, so it says nothing about another command.
        let mut checks = if self.checks.is_script() { Vec::new() } else { Vec::from_iter(self.checks.iter()) };
        if self.subject.executes_shaders() && !self.checks.wants_wrong_result() {
            checks.push(&WrongResultCheck);
        }
        for check in checks {
            if let Ok(symptom) = check.learn(evidence)? {
                return Ok(Some(symptom.describe(&Terminal)));
            }
        }
        Ok(None)
    }

    /// Whether a verdict may differ from one seed to the next.
    pub fn depends_on_data(&self) -> bool {
        self.subject.executes_shaders() || self.checks.wants_wrong_result()
    }

    /// The conditions of a run that keeps all that the checks or the user may want to see.
    pub fn conditions<'a>(
        &'a self,
        executor: &'a Executor,
        timeout: Option<Duration>,
        cancel: &'a Cancel,
    ) -> Conditions<'a> {
        let processor_time = self.checks.iter().find_map(Check::processor_time);
        Conditions {
            executor,
            data: &self.data,
            timeout,
            processor_time,
            watch: Watch { output: true, ..self.checks.watch() },
            cancel,
        }
    }

    pub fn evidence<'a>(&'a self, observation: &'a Observation, cancel: &'a Cancel) -> Evidence<'a> {
        let Observation { case, run, product, not_tried } = observation;
        let (data, validation) = (&self.data.options, &self.rules.validation);
        Evidence { case, run, product: *product, not_tried: not_tried.as_deref(), data, validation, cancel }
    }

    /// All of the experiment that a verdict depends on. The rules only decide which verdicts are asked for.
    pub fn facts(&self) -> Facts {
        let checks: Vec<String> = self.checks.iter().map(|check| check.identity(&self.rules.validation)).collect();
        let subject = if self.subject.device().is_some() { "the device" } else { "the command" };
        let mut facts =
            Facts::from([(subject.to_owned(), self.subject.identity()), ("the check".to_owned(), checks.join(" "))]);
        if self.depends_on_data() || self.subject.device().is_some() {
            facts.insert("the data".to_owned(), self.data.identity());
        }
        facts.extend(self.guilty_apart().map(|guilty| ("the guilty passes".to_owned(), guilty.identity())));
        facts.extend(self.good.as_ref().map(|good| ("the good command".to_owned(), good.identity())));
        facts
    }
}
