//! Drives the engine over the modules of a test case, in turn, until none shrinks.

use anyhow::Result;

use super::baseline::ModuleGates;
use super::clock::{Clock, unless_cancelled};
use super::stage_links::links_in;
use crate::engine::{self, Explanation, PassStats, Progress, Reduced, Settings, Stop, Verdict};
use crate::input::TestCase;
use crate::observer::Observer;
use crate::oracle::{CaseOracle, ModuleOracle};

/// Stands in the place of a pass for the cuts that take two modules.
const LINKS: &str = "links";

/// What happens on the engine's own path.
pub enum PathEvent<'a> {
    Tested { pass: &'static str, case: &'a TestCase, verdict: Verdict },
    Improved { pass: &'static str, case: &'a TestCase },
}

#[derive(Clone, Copy)]
pub struct CaseReducer<'a> {
    /// The input, or what `--find-pass` made of it.
    pub start: &'a TestCase,
    /// One for each module.
    pub gates: &'a [ModuleGates],
    pub oracle: CaseOracle<'a>,
    /// All that was said about the failure. The engine looks first at the ids that it names.
    pub failure_output: &'a str,
    pub step_limit: Option<u64>,
    pub clock: &'a Clock,
    pub observer: &'a dyn Observer,
}

/// Where the engine has got to.
#[derive(Clone)]
pub struct ReducedCase {
    pub case: TestCase,
    pub stop: Stop,
    pub steps: u64,
    pub passes: Vec<PassStats>,
    /// For each module, what happened without each instruction that was tried.
    pub explanations: Vec<Vec<Explanation>>,
}

type OnEvent<'a> = &'a mut dyn FnMut(PathEvent) -> Result<()>;

impl ReducedCase {
    pub fn unchanged(case: &TestCase, stop: Stop) -> Self {
        let explanations = vec![Vec::new(); case.modules().len()];
        Self { case: case.clone(), stop, steps: 0, passes: Vec::new(), explanations }
    }

    fn add(&mut self, index: usize, reduced: Reduced) {
        self.case = self.case.with_module(index, &reduced.module).made_from(&self.case, index, &reduced.origins);
        self.explanations[index] = reduced.explanations;
        self.stop = reduced.stop;
        self.steps += reduced.steps;
        PassStats::add_up(&mut self.passes, &reduced.passes);
    }
}

impl CaseReducer<'_> {
    pub fn run(&self, on_event: OnEvent) -> Result<ReducedCase> {
        let mut so_far = ReducedCase::unchanged(self.start, Stop::Finished);
        loop {
            self.reduce_in_turn(&mut so_far, on_event)?;
            let has_cut = unless_cancelled(self.cut_links(&mut so_far, on_event))?;
            // At a signal or the time limit, the engine stops at once and says which it was.
            if has_cut == Some(false) || so_far.stop != Stop::Finished {
                return Ok(so_far);
            }
        }
    }

    fn reduce_in_turn(&self, so_far: &mut ReducedCase, on_event: OnEvent) -> Result<()> {
        let count = so_far.case.modules().len();
        // A module is settled once it is reduced, until another one changes.
        let (mut index, mut settled) = (0, 0);
        while settled < count && so_far.stop == Stop::Finished {
            let reduced = self.reduce_module(so_far, index, on_event)?;
            let has_changed = reduced.module[..] != so_far.case.modules()[index][..];
            settled = if has_changed { 1 } else { settled + 1 };
            so_far.add(index, reduced);
            index = (index + 1) % count;
        }
        Ok(())
    }

    /// Says whether any link between two modules could go.
    fn cut_links(&self, so_far: &mut ReducedCase, on_event: OnEvent) -> Result<bool> {
        if so_far.case.modules().len() == 1 || so_far.stop != Stop::Finished {
            return Ok(false);
        }
        let (observer, cancel) = (self.observer, &self.clock.searching());
        let mut has_cut = false;
        for link in links_in(&so_far.case) {
            if self.step_limit.is_some_and(|limit| so_far.steps >= limit) {
                so_far.stop = Stop::StepLimit;
                break;
            }
            let Some(case) = link.cut_from(&so_far.case) else { continue };
            let admits = |at: usize| self.gates[at].admits(&so_far.case.modules()[at], &case.modules()[at], cancel);
            if case.bytes() >= so_far.case.bytes() || !admits(link.writer)? || !admits(link.reader)? {
                continue;
            }
            let verdict = self.oracle.verdict(&case, cancel)?;
            so_far.steps += 1;
            observer.detail(&format!(
                "{LINKS}: location {}: {} bytes, {}",
                link.location,
                case.bytes(),
                describe(verdict)
            ));
            on_event(PathEvent::Tested { pass: LINKS, case: &case, verdict })?;
            if verdict.is_interesting() {
                on_event(PathEvent::Improved { pass: LINKS, case: &case })?;
                (so_far.case, has_cut) = (case, true);
                so_far.explanations.fill(Vec::new());
            }
        }
        Ok(has_cut)
    }

    fn reduce_module(&self, so_far: &ReducedCase, index: usize, on_event: OnEvent) -> Result<Reduced> {
        let (case, gates, observer) = (&so_far.case, &self.gates[index], self.observer);
        let settings = Settings {
            // Ids change, so they tell something only at first.
            failure_output: if so_far.steps == 0 { self.failure_output.to_owned() } else { String::new() },
            step_limit: self.step_limit.map(|limit| limit.saturating_sub(so_far.steps)),
            time_limit: self.clock.time_left(),
            ..gates.settings.clone()
        };
        // An improvement was usually tested just before, and a large module is not worth a second copy.
        let mut tested = case.clone();
        let mut report = |progress: Progress| match progress {
            Progress::Tested { pass, edits, module, verdict } => {
                observer.detail(&format!("{pass}: {edits}: {} bytes, {}", module.len(), describe(verdict)));
                tested = case.with_module(index, module);
                on_event(PathEvent::Tested { pass, case: &tested, verdict })
            }
            Progress::Improved { pass, module, origins } => {
                if tested.modules()[index][..] != *module {
                    tested = case.with_module(index, module);
                }
                on_event(PathEvent::Improved { pass, case: &tested.clone().made_from(case, index, origins) })
            }
            Progress::AcceptsEmptyShader => {
                // Of several modules, one may well be of no matter. And a driver surely reads the one that it gets.
                if case.modules().len() == 1 && self.oracle.tester.experiment.subject.device().is_none() {
                    observer.warn(
                        "even a shader that does nothing is interesting; make sure that the command reads the module \
                         it is given, and looks for the failure. If it fails for any shader that writes nothing, give \
                         --keep-interface",
                    );
                }
                Ok(())
            }
            Progress::PassPanicked { pass, message } => {
                observer.warn(&format!(
                    "pass {pass} panicked and is skipped from here on; this is a bug in spirv-shrink, please report \
                     it: {message}"
                ));
                Ok(())
            }
        };
        let oracle = ModuleOracle { oracle: self.oracle, case, index };
        engine::reduce(&case.modules()[index], &settings, &gates.list(), &oracle, self.oracle.interrupt, &mut report)
    }
}

fn describe(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Interesting => "interesting",
        Verdict::Passed => "not interesting",
        Verdict::OtherFailure => "not interesting: another failure",
        Verdict::TimedOut => "timed out",
    }
}
