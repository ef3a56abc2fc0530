//! The checks that the user asked for, and the failure that they learn together.

use std::collections::BTreeMap;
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
use super::site::SiteRule;
use super::symptom::{Evidence, Lack, Lesson, Likeness, Symptom, Terminal};
use super::wrong_result::{Suspect, WrongResult};
use crate::data::DataOptions;
use crate::process::{Ending, Run, Watch};
use crate::tools::validator::Validator;

/// With no check at all, the command is a script.
#[derive(Clone, Debug, Default)]
pub struct Checks {
    pub crash: bool,
    /// How many functions of a crash's site must match, if the user has said.
    pub crash_frames: Option<usize>,
    /// Whether the very instruction of a crash must match too.
    pub crash_instruction: bool,
    pub grep: Vec<Regex>,
    pub same_error: bool,
    pub hang: Option<Duration>,
    pub bad_output: Option<OutputCheck>,
    pub wrong_result: bool,
    /// The command is our own `--run --vulkan`. With no check, whatever goes wrong in it is the failure.
    pub on_driver: bool,
    /// What a shader runs on, where results are compared.
    pub data: DataOptions,
    /// Keeps a wrong result in `{out}` from turning into an invalid module.
    pub validator: Option<Validator>,
}

enum OneCheck<'a> {
    Hang(Duration),
    Crash,
    SameError,
    Grep(&'a Regex),
    BadOutput(&'a OutputCheck),
    WrongResult,
    CrashOrError,
    Script,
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

    /// The checks that apply to `run`, in the order of a failure's symptoms.
    fn each(&self, run: &Run) -> Vec<OneCheck<'_>> {
        let mut each = Vec::new();
        if let Some(time) = self.hang {
            each.push(OneCheck::Hang(time));
        }
        if self.crash {
            each.push(OneCheck::Crash);
        }
        if self.same_error {
            each.push(OneCheck::SameError);
        }
        each.extend(self.grep.iter().map(OneCheck::Grep));
        if let Some(check) = &self.bad_output {
            each.push(OneCheck::BadOutput(check));
        }
        if self.wrong_result {
            each.push(OneCheck::WrongResult);
        }
        if self.takes_whatever_shows() {
            each.push(if run.ending.is_success() { OneCheck::WrongResult } else { OneCheck::CrashOrError });
        }
        if each.is_empty() {
            each.push(OneCheck::Script);
        }
        each
    }

    pub fn learn(self: &Arc<Self>, evidence: Evidence) -> Result<Result<Failure, Lack>> {
        self.learn_the_rest(evidence, BTreeMap::new())
    }

    /// `known` holds what some of the checks have already learnt from this run, by their place.
    fn learn_the_rest(
        self: &Arc<Self>,
        evidence: Evidence,
        mut known: BTreeMap<usize, Lesson>,
    ) -> Result<Result<Failure, Lack>> {
        if let Some(lack) = self.why_no_check_applies(evidence.run) {
            return Ok(Err(lack));
        }
        let mut symptoms = Vec::new();
        for (place, check) in self.each(evidence.run).into_iter().enumerate() {
            let lesson = match known.remove(&place) {
                // On a driver, this place may have held a wrong result, whose lesson says nothing about a crash.
                Some(lesson) if !matches!(check, OneCheck::CrashOrError) => lesson,
                _ => self.lesson_of(check, evidence)?,
            };
            match lesson {
                Ok(symptom) => symptoms.push(symptom),
                Err(lack) => return Ok(Err(lack)),
            }
        }
        Ok(Ok(Failure { checks: Arc::clone(self), symptoms: symptoms.into() }))
    }

    fn why_no_check_applies(&self, run: &Run) -> Option<Lack> {
        if run.ending == Ending::TimedOut && self.hang.is_none() {
            return Some(Lack(format!("{}; allow it more, or use --hang if that is the failure", run.ending)));
        }
        if self.on_driver { driver::why_it_was_not_tried(run) } else { None }
    }

    fn lesson_of(&self, check: OneCheck, evidence: Evidence) -> Result<Lesson> {
        let site_rule = SiteRule {
            frames: self.crash_frames,
            keeps_instruction: self.crash_instruction,
            on_driver: self.on_driver,
        };
        Ok(match check {
            OneCheck::Hang(time) => Hang::learn(time, evidence.run),
            OneCheck::Crash => Crash::learn(site_rule, evidence),
            OneCheck::SameError => SameError::learn(evidence),
            OneCheck::Grep(pattern) => Prints::learn(pattern, evidence.run),
            OneCheck::BadOutput(check) => check.learn(evidence)?,
            OneCheck::WrongResult => {
                let tool = Suspect::Tool { validator: self.validator.as_ref() };
                WrongResult::learn(if self.on_driver { Suspect::Driver } else { tool }, &self.data, evidence)?
            }
            OneCheck::CrashOrError => Crash::learn(site_rule, evidence).or_else(|_| SameError::learn(evidence)),
            OneCheck::Script => ScriptAccepts::learn(evidence.run),
        })
    }
}

impl Failure {
    pub fn checks(&self) -> &Checks {
        &self.checks
    }

    pub fn symptoms(&self) -> &[Box<dyn Symptom>] {
        &self.symptoms
    }

    /// What has to be kept of each run for this failure to be judged.
    pub fn watch(&self) -> Watch {
        Watch { stack: self.symptoms.iter().any(|symptom| symptom.needs_stack()), ..self.checks.watch() }
    }

    pub fn judge(&self, evidence: Evidence) -> Result<Judgement> {
        if self.checks.why_no_check_applies(evidence.run).is_some() {
            let has_timed_out = evidence.run.ending == Ending::TimedOut;
            return Ok(if has_timed_out { Judgement::TimedOut } else { Judgement::NoFailure });
        }
        for (place, symptom) in self.symptoms.iter().enumerate() {
            let known = match symptom.compare(evidence)? {
                Likeness::Same => continue,
                Likeness::Different => BTreeMap::new(),
                Likeness::Instead(lesson) => BTreeMap::from([(place, lesson)]),
            };
            return Ok(self.checks.learn_the_rest(evidence, known)?.map_or(Judgement::NoFailure, Judgement::Another));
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
        self.symptoms.iter().filter_map(|symptom| symptom.warning()).collect()
    }

    /// How the run on the result differs from the first run in ways that may matter to the user.
    pub fn caveats(&self, last_run: &Run) -> Vec<String> {
        self.symptoms.iter().filter_map(|symptom| symptom.caveat(last_run)).collect()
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
