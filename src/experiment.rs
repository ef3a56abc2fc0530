//! The question that a reduction asks of each test case, as a value.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::engine::Settings;
use crate::failure::{Checks, Evidence, Validation};
use crate::process::{Executor, UserCommand, Watch};
use crate::subject::{Conditions, DataChoice, Observation, Subject};

/// What something depends on, by a name that a user understands.
pub type Facts = BTreeMap<String, String>;

#[derive(Clone)]
pub struct Experiment {
    pub subject: Arc<dyn Subject>,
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
        Conditions { executor, data: &self.data, timeout, watch: Watch { output: true, ..self.checks.watch() }, cancel }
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
        facts
    }
}
