//! The checks that the user asked for, and the failure that they learn together.

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::checks::{Script, WrongResultCheck};
use super::message::{KeptNumbers, Line, Printed, Roles};
use super::shell;
use super::symptom::{Audience, Check, Comparison, Evidence, Learned, NoMatch, Symptom, Terminal};
use crate::process::{Ending, Watch, excerpt, short_digest};

/// In the order of a failure's symptoms. There is at least one.
#[derive(Clone, Debug)]
pub struct Checks(Arc<[Box<dyn Check>]>);

/// A run shows the failure if it shows every symptom.
#[derive(Clone, Debug)]
pub struct Failure {
    checks: Checks,
    symptoms: Arc<[Box<dyn Symptom>]>,
    /// Empty until a twin has shown which numbers of the message belong to the failure.
    numbers: KeptNumbers,
}

/// Equal for two failures that the checks cannot tell apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Signature(Vec<Vec<String>>);

/// What one run showed.
pub enum Judgement {
    TheFailure,
    Another(Failure),
    NoFailure,
    TimedOut,
}

impl Checks {
    pub fn new(checks: Vec<Box<dyn Check>>) -> Self {
        Self(checks.into())
    }

    pub fn iter(&self) -> impl Iterator<Item = &dyn Check> {
        self.0.iter().map(Box::as_ref)
    }

    /// The checks of one kind.
    pub fn of_kind<C: Check>(&self) -> impl Iterator<Item = &C> {
        self.iter().filter_map(|check| (check as &dyn Any).downcast_ref())
    }

    pub fn is_script(&self) -> bool {
        self.of_kind::<Script>().next().is_some()
    }

    pub fn wants_wrong_result(&self) -> bool {
        self.of_kind::<WrongResultCheck>().next().is_some()
    }

    /// What has to be kept of each run for these checks to judge it.
    pub fn watch(&self) -> Watch {
        let watches = || self.iter().map(Check::watch);
        Watch { output: watches().any(|watch| watch.output), stack: watches().any(|watch| watch.stack) }
    }

    /// Set if a run that is ended after this long shows the failure.
    pub fn timeout(&self) -> Option<Duration> {
        self.iter().find_map(Check::timeout)
    }

    pub fn learn(&self, evidence: Evidence) -> Result<Result<Failure, NoMatch>> {
        self.learn_the_rest(evidence, None)
    }

    /// `known` is what the check at some place has already learnt from this run.
    fn learn_the_rest(
        &self,
        evidence: Evidence,
        mut known: Option<(usize, Learned)>,
    ) -> Result<Result<Failure, NoMatch>> {
        if let Some(no_match) = self.why_none_applies(evidence) {
            return Ok(Err(no_match));
        }
        let mut symptoms = Vec::new();
        for (place, check) in self.iter().enumerate() {
            let learned = match known.take_if(|(known_place, _)| *known_place == place) {
                Some((_, learned)) => learned,
                None => check.learn(evidence)?,
            };
            match learned {
                Ok(symptom) => symptoms.push(symptom),
                Err(no_match) => return Ok(Err(no_match)),
            }
        }
        Ok(Ok(Failure { checks: self.clone(), symptoms: symptoms.into(), numbers: KeptNumbers::default() }))
    }

    fn why_none_applies(&self, Evidence { run, not_tried, .. }: Evidence) -> Option<NoMatch> {
        if run.ending == Ending::TimedOut && self.timeout().is_none() {
            return Some(NoMatch(format!("{}; allow it more, or use --hang if that is the failure", run.ending)));
        }
        not_tried.map(|why| NoMatch(why.to_owned()))
    }
}

impl Signature {
    pub fn facts(&self) -> &[Vec<String>] {
        &self.0
    }

    /// A short hash, for files that are kept.
    pub fn fingerprint(&self) -> String {
        short_digest(&serde_json::to_string(self).expect("lists of strings"))
    }
}

impl Failure {
    pub fn symptoms(&self) -> &[Box<dyn Symptom>] {
        &self.symptoms
    }

    /// What has to be kept of each run for this failure to be judged.
    pub fn watch(&self) -> Watch {
        Watch { stack: self.symptoms.iter().any(|symptom| symptom.needs_stack()), ..self.checks.watch() }
    }

    pub fn judge(&self, evidence: Evidence) -> Result<Judgement> {
        if self.checks.why_none_applies(evidence).is_some() {
            let has_timed_out = evidence.run.ending == Ending::TimedOut;
            return Ok(if has_timed_out { Judgement::TimedOut } else { Judgement::NoFailure });
        }
        for (place, symptom) in self.symptoms.iter().enumerate() {
            let known = match symptom.compare(evidence)? {
                Comparison::Same => continue,
                Comparison::Different => None,
                Comparison::Instead(learned) => Some((place, learned)),
            };
            return Ok(self.checks.learn_the_rest(evidence, known)?.map_or(Judgement::NoFailure, Judgement::Another));
        }
        if !self.numbers.is_empty() && !self.numbers.are_in(&Printed::by(evidence.run), evidence.case) {
            return Ok(self.checks.learn(evidence)?.map_or(Judgement::NoFailure, Judgement::Another));
        }
        Ok(Judgement::TheFailure)
    }

    pub fn signature(&self) -> Signature {
        let facts = self.symptoms.iter().map(|symptom| [symptom.facts(), symptom.finer_facts()].concat());
        Signature(facts.chain(Some(self.numbers.facts()).filter(|facts| !facts.is_empty())).collect())
    }

    /// The lines that the subject itself printed, as against a validator.
    pub fn printed_lines(&self) -> Vec<Line> {
        self.symptoms
            .iter()
            .filter(|symptom| symptom.validator().is_none())
            .flat_map(|symptom| symptom.lines())
            .cloned()
            .collect()
    }

    /// This failure, which was learnt from `evidence`, with the numbers of its printed lines in these roles.
    pub fn with_roles(&self, roles: &Roles, Evidence { run, case, .. }: Evidence) -> Self {
        Self { numbers: KeptNumbers::learn(&self.printed_lines(), roles, &Printed::by(run), case), ..self.clone() }
    }

    /// Commands for `repro.sh` that all succeed if its run shows the failure.
    pub fn shell_tests(&self, audience: &dyn Audience) -> Vec<Vec<u8>> {
        let of_symptoms = self.symptoms.iter().flat_map(|symptom| symptom.shell_tests(audience));
        of_symptoms.chain(shell::prints_lines(&self.exact_lines(), audience)).collect()
    }

    /// Lines that hold the numbers which must stay as they are.
    pub fn exact_lines(&self) -> Vec<Line> {
        self.numbers.exact_lines()
    }

    /// What `repro.sh` says on success, if its tests cannot tell this failure from another.
    pub fn shell_gap(&self) -> Option<String> {
        self.symptoms.iter().find_map(|symptom| symptom.shell_gap())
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
            text += &format!("\n{}", excerpt(&line.text));
        }
        if !self.numbers.is_empty() {
            let facts: BTreeSet<String> = self.numbers.facts().into_iter().collect();
            text += &format!("\n    (with {})", Vec::from_iter(facts).join(", "));
        }
        text
    }

    /// What the user should know about the limits of what was learnt.
    pub fn warnings(&self) -> Vec<String> {
        self.symptoms.iter().filter_map(|symptom| symptom.warning()).collect()
    }

    pub fn depends_on_size(&self) -> bool {
        self.symptoms.iter().any(|symptom| symptom.depends_on_size())
    }

    /// Whether the failure is a wrong result, which only a defined module can show.
    pub fn is_wrong_result(&self) -> bool {
        self.symptoms.iter().any(|symptom| symptom.is_wrong_result())
    }
}
