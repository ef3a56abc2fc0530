//! The checks that the user asked for, and the failure that they learn together.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::bad_output::OutputCheck;
use super::crash::Crash;
use super::driver;
use super::grep::Prints;
use super::hang::Hang;
use super::line::Line;
use super::same_error::SameError;
use super::script::ScriptAccepts;
use super::symptom::{Audience, Evidence, Lack, Symptom};
use crate::data::DataOptions;
use crate::process::{Ending, Run, Watch};

/// With no check at all, the command is a script.
#[derive(Clone, Debug, Default)]
pub struct Checks {
    pub crash: bool,
    /// How many functions of a crash's site must match, if the user has said.
    pub crash_frames: Option<usize>,
    pub grep: Vec<Regex>,
    pub same_error: bool,
    pub hang: Option<Duration>,
    pub bad_output: Option<OutputCheck>,
    pub wrong_result: bool,
    /// The command is our own `--run --vulkan`. With no check, whatever goes wrong in it is the failure.
    pub on_driver: bool,
    /// What a shader runs on, where results are compared.
    pub data: DataOptions,
}

/// A run shows the failure if it shows every symptom.
#[derive(Clone, Debug)]
pub struct Failure {
    checks: Arc<Checks>,
    symptoms: Arc<[Box<dyn Symptom>]>,
}

/// Equal for two failures that the checks cannot tell apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Signature(Vec<Vec<String>>);

/// What one run showed.
pub enum Judgement {
    TheFailure,
    Another(Failure),
    NoFailure,
    TimedOut,
}

impl Checks {
    pub fn is_script(&self) -> bool {
        !self.reads_output() && self.hang.is_none()
    }

    /// What has to be kept of each run for these checks to judge it.
    pub fn watch(&self) -> Watch {
        let wants_crash = self.crash || self.takes_whatever_shows();
        Watch { output: self.reads_output(), stack: wants_crash && self.crash_frames != Some(0) }
    }

    fn reads_output(&self) -> bool {
        self.has_check_of_output() || self.on_driver
    }

    fn has_check_of_output(&self) -> bool {
        self.crash || self.same_error || !self.grep.is_empty() || self.bad_output.is_some() || self.wrong_result
    }

    /// Whether a run on a driver decides by itself which check applies.
    fn takes_whatever_shows(&self) -> bool {
        self.on_driver && !self.has_check_of_output() && self.hang.is_none()
    }

    pub fn learn(self: &Arc<Self>, evidence: Evidence) -> Result<Result<Failure, Lack>> {
        let run = evidence.run;
        if self.on_driver
            && let Some(lack) = driver::why_it_was_not_tried(run)
        {
            return Ok(Err(lack));
        }
        let mut lessons = Vec::new();
        if let Some(time) = self.hang {
            lessons.push(Hang::learn(time, run));
        } else if run.ending == Ending::TimedOut {
            return Ok(Err(Lack(format!("{}; allow it more, or use --hang if that is the failure", run.ending))));
        }
        if self.crash {
            lessons.push(Crash::learn(run));
        }
        if self.same_error {
            lessons.push(SameError::learn(run));
        }
        for pattern in &self.grep {
            lessons.push(Prints::learn(pattern, run));
        }
        if let Some(check) = &self.bad_output {
            lessons.push(check.learn(evidence)?);
        }
        if self.takes_whatever_shows() {
            lessons.push(Crash::learn(run).or_else(|_| SameError::learn(run)));
        }
        if lessons.is_empty() {
            lessons.push(ScriptAccepts::learn(run));
        }
        let symptoms: Result<_, Lack> = lessons.into_iter().collect();
        Ok(symptoms.map(|symptoms| Failure { checks: Arc::clone(self), symptoms }))
    }
}

impl Failure {
    pub fn checks(&self) -> &Checks {
        &self.checks
    }

    pub fn symptoms(&self) -> &[Box<dyn Symptom>] {
        &self.symptoms
    }

    pub fn judge(&self, evidence: Evidence) -> Result<Judgement> {
        if evidence.run.ending == Ending::TimedOut && self.checks.hang.is_none() {
            return Ok(Judgement::TimedOut);
        }
        if self.checks.on_driver && driver::why_it_was_not_tried(evidence.run).is_some() {
            return Ok(Judgement::NoFailure);
        }
        for symptom in self.symptoms() {
            if !symptom.shows_in(evidence)? {
                return Ok(self.checks.learn(evidence)?.map_or(Judgement::NoFailure, Judgement::Another));
            }
        }
        Ok(Judgement::TheFailure)
    }

    pub fn signature(&self) -> Signature {
        Signature(self.symptoms.iter().map(|symptom| symptom.facts()).collect())
    }

    /// Every line that was learnt from the output.
    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.symptoms.iter().flat_map(|symptom| symptom.lines())
    }

    /// All that was learnt, as plain text. Its first line completes "the command ...", and the others are indented.
    pub fn description(&self) -> String {
        let summaries: Vec<String> = self.symptoms.iter().map(|symptom| symptom.describe(&Terminal)).collect();
        let mut text = summaries.join(" and ");
        for line in self.lines() {
            text += &format!("\n{}", crate::process::excerpt(&line.text));
        }
        text
    }

    /// What the user should know about the limits of what was learnt.
    pub fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether the failure is a wrong result, which only a defined module can show.
    pub fn is_wrong_result(&self) -> bool {
        self.symptoms.iter().any(|symptom| symptom.is_wrong_result())
    }

    /// What the first format of `--state` hashed for these checks, had they learnt from `first_run`.
    pub fn format_1_facts(&self, first_run: &Run) -> Vec<String> {
        self.symptoms.iter().flat_map(|symptom| symptom.format_1_facts(first_run)).collect()
    }

    /// Whether a yes in the first format of `--state` may be a no now.
    pub fn is_stricter_than_format_1(&self) -> bool {
        self.checks.crash || self.checks.same_error
    }
}

/// The user at their own terminal, from whom nothing is hidden.
pub struct Terminal;

impl Audience for Terminal {
    fn quote(&self, text: &str) -> String {
        text.to_owned()
    }
}
