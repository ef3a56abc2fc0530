//! The search from one command and test case: it is resumed from the state, and saved as it goes.
//!
//! A reduction makes one attempt. Only after `--find-pass` may a second follow.

use anyhow::Result;

use super::amber;
use super::baseline::Baseline;
use super::case_reducer::CaseReducer;
use super::clock::unless_cancelled;
use super::confirm::{Best, Confirmed, supervise};
use super::explain::{Explained, Search, explain};
use super::session::Session;
use crate::experiment::Experiment;
use crate::input::TestCase;
use crate::module::Version;
use crate::observer::Observer;
use crate::oracle::{CaseOracle, OtherFailure, Reliability};
use crate::output::{Output, OutputVersion, Saver};
use crate::store::{Ledger, ModuleRules, Question, Resumed};

pub struct Attempt<'a> {
    pub session: &'a Session<'a>,
    pub baseline: &'a Baseline,
    /// The baseline's own, or what `--find-pass` made of them.
    pub experiment: Experiment,
    pub start: TestCase,
    /// No test case of more bytes is written.
    pub ceiling: usize,
    pub step_limit: Option<u64>,
}

pub struct Outcome {
    pub experiment: Experiment,
    pub result: TestCase,
    pub confirmed: Confirmed,
    pub explained: Explained,
    pub timeouts: u64,
    pub others: Vec<OtherFailure>,
}

impl<'a> Attempt<'a> {
    /// From the input, with the user's command.
    pub fn as_given(session: &'a Session<'a>, baseline: &'a Baseline) -> Self {
        let (experiment, start) = (baseline.experiment.clone(), baseline.input.clone());
        Self {
            session,
            baseline,
            step_limit: experiment.rules.steering.step_limit,
            experiment,
            start,
            ceiling: usize::MAX,
        }
    }

    pub fn run(&self, output: &mut Output) -> Result<Outcome> {
        let Self { session, baseline, start, .. } = self;
        let tester = baseline.tester(session, self.experiment.clone());
        let (ledger, stored_best, best_file) = match self.resume(output)? {
            Some(Resumed { ledger, best, best_file, .. }) => (ledger, best, Some(best_file)),
            None => (Ledger::default(), None, None),
        };
        let oracle = CaseOracle {
            tester: &tester,
            ledger: &ledger,
            reliability: Reliability::new(session.config.running.limits.retries),
            archive: session.archive.as_ref(),
            interrupt: &session.clock.interrupt,
        };
        let earlier_best = match stored_best {
            Some(best) if unless_cancelled(self.still_stands(&best, oracle))? != Some(false) => Some(best),
            _ => None,
        };
        let is_held = earlier_best.is_some();
        let first = earlier_best.unwrap_or_else(|| start.clone());
        if first.bytes() <= self.ceiling {
            self.write(output, &OutputVersion::of(&first))?;
        }

        let reducer = CaseReducer {
            start,
            gates: &baseline.gates,
            oracle,
            failure_output: &baseline.failure_output(),
            step_limit: self.step_limit,
            clock: session.clock,
            observer: session.observer,
        };
        let save = |version: &OutputVersion| {
            if let Some(file) = &best_file {
                file.write(&version.case)?;
            }
            self.write(output, version)
        };
        let (confirmed, explained, result) = Saver::beside(save, |saver| {
            let mut best = Best::new(saver, first, is_held, self.ceiling);
            let confirmed = supervise(reducer, &mut best, &baseline.wrap_up.running)?;
            let search = Search { start, reduced: &confirmed.reduced, result: best.case() };
            let explained = explain(baseline, search, session.config.explain)?;
            if session.config.explain {
                best.comment(explained.comments.clone())?;
            }
            Ok((confirmed, explained, best.case().clone()))
        })?;
        Ok(Outcome {
            result,
            confirmed,
            explained,
            timeouts: tester.timeouts(),
            others: tester.other_failures(),
            experiment: tester.experiment,
        })
    }

    pub fn write(&self, output: &mut Output, version: &OutputVersion) -> Result<()> {
        let cancel = &self.baseline.wrap_up.writing;
        let amber = &|| amber::script(&self.experiment, &self.baseline.failure, &version.case, cancel);
        output.write(version, amber, cancel, self.session.observer)
    }

    fn resume(&self, output: &Output) -> Result<Option<Resumed>> {
        let Self { session, baseline, experiment, start, .. } = self;
        let Some(state) = &session.state else { return Ok(None) };
        let question = Question { experiment, start, first: &baseline.first, failure: &baseline.failure };
        let rules: Vec<ModuleRules> = baseline
            .gates
            .iter()
            .map(|gates| (&gates.settings, gates.validator.as_ref().map(|gate| &gate.validator)))
            .collect();
        let read_output = || {
            let (reader, path) = (session.reader(), output.destinations[0].file().filter(|_| rules.len() == 1)?);
            let earlier = reader.open(path).and_then(|file| reader.module(&file, 0)).ok()?;
            Some(start.with_module(0, &earlier.module))
                .filter(|case| case.bytes() < start.bytes() && baseline.leftover_text(case).is_empty())
        };
        let mut resumed = state.resume(question, &rules, &read_output, &baseline.wrap_up.running)?;
        // Each failure of a triage has an input of its own, so that is no news.
        if session.config.source.path.is_dir() {
            resumed.changes.clear();
        }
        tell_about(&resumed, session.observer);
        Ok(Some(resumed))
    }

    /// Whether a stored best test case passes today's rules and shows today's failure.
    fn still_stands(&self, best: &TestCase, oracle: CaseOracle) -> Result<bool> {
        let cancel = &self.baseline.wrap_up.running;
        for (index, gates) in self.baseline.gates.iter().enumerate() {
            let (start, module) = (&self.start.modules()[index], &best.modules()[index]);
            let has_fit_version = gates.settings.may_raise_version || Version::of(module) == Version::of(start);
            if !has_fit_version || !gates.admits(start, module, cancel)? {
                return Ok(false);
            }
        }
        Ok(oracle.verdict(best, cancel)?.is_interesting())
    }
}

fn tell_about(Resumed { verdicts, stale_yeses, changes, .. }: &Resumed, observer: &dyn Observer) {
    if !changes.is_empty() {
        let verb = if changes.len() == 1 { "has" } else { "have" };
        observer.tell(&format!("note: {} {verb} changed, so no stored verdict is used", changes.join(" and ")));
    }
    if *verdicts > 0 {
        observer.tell(&format!("Resuming with {verdicts} stored verdicts."));
    }
    if *stale_yeses > 0 {
        observer.tell("note: the check has become stricter since they were stored, so each yes is asked again");
    }
}
