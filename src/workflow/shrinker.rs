//! Drives the engine over the modules of a test case, in turn, until none shrinks.

use anyhow::Result;

use super::gates::ModuleGates;
use super::output::Comments;
use super::workbench::Workbench;
use crate::engine::{self, Reduced, Settings, Stop, Verdict};
use crate::engine::{PassStats, Progress};
use crate::input::TestCase;
use crate::oracle::{CaseOracle, ModuleOracle};

/// What happens on the engine's own path.
pub enum PathEvent<'a> {
    Tested { pass: &'static str, case: &'a TestCase, verdict: Verdict },
    Improved { pass: &'static str, case: &'a TestCase },
}

pub struct Shrinker<'a> {
    pub bench: &'a Workbench<'a>,
    pub gates: &'a [ModuleGates],
    pub oracle: CaseOracle<'a>,
    pub step_limit: Option<u64>,
    /// All that was said about the failure. The engine looks first at the ids that it names.
    pub failure_output: &'a str,
}

/// Where the engine has got to.
#[derive(Clone)]
pub struct Shrunk {
    pub case: TestCase,
    pub stop: Stop,
    pub steps: u64,
    pub passes: Vec<PassStats>,
    /// For each module, what happened without each instruction that was tried.
    pub comments: Vec<Comments>,
}

type OnEvent<'a> = &'a mut dyn FnMut(PathEvent) -> Result<()>;

impl Shrunk {
    pub fn unchanged(case: &TestCase, stop: Stop) -> Self {
        let comments = vec![Comments::new(); case.modules().len()];
        Self { case: case.clone(), stop, steps: 0, passes: Vec::new(), comments }
    }

    fn add(&mut self, index: usize, reduced: Reduced) {
        self.case = self.case.with_module(index, &reduced.module);
        self.stop = reduced.stop;
        self.steps += reduced.steps;
        if self.passes.is_empty() {
            self.passes = reduced.passes;
            return;
        }
        for (total, pass) in self.passes.iter_mut().zip(reduced.passes) {
            total.runs += pass.runs;
            total.successes += pass.successes;
            total.bytes_saved += pass.bytes_saved;
            total.invalid += pass.invalid;
            total.expected_valid += pass.expected_valid;
            total.unexpectedly_invalid += pass.unexpectedly_invalid;
        }
    }
}

impl Shrinker<'_> {
    pub fn run(&self, start: &TestCase, on_event: OnEvent) -> Result<Shrunk> {
        let count = start.modules().len();
        let mut shrunk = Shrunk::unchanged(start, Stop::Finished);
        // A module is settled once it is reduced, until another one changes.
        let (mut index, mut settled) = (0, 0);
        while settled < count && shrunk.stop == Stop::Finished {
            let reduced = self.reduce_module(&shrunk, index, on_event)?;
            let has_changed = reduced.module[..] != shrunk.case.modules()[index][..];
            settled = if has_changed { 1 } else { settled + 1 };
            shrunk.add(index, reduced);
            index = (index + 1) % count;
        }
        Ok(shrunk)
    }

    fn reduce_module(&self, so_far: &Shrunk, index: usize, on_event: OnEvent) -> Result<Reduced> {
        let (case, gates, observer) = (&so_far.case, &self.gates[index], self.bench.observer);
        let settings = Settings {
            // Ids change, so they tell something only at first.
            failure_output: if so_far.steps == 0 { self.failure_output.to_owned() } else { String::new() },
            step_limit: self.step_limit.map(|limit| limit.saturating_sub(so_far.steps)),
            time_limit: self.bench.clock.time_left(),
            ..gates.settings.clone()
        };
        let mut report = |progress: Progress| match progress {
            Progress::Tested { pass, edits, module, verdict } => {
                observer.detail(&format!("{pass}: {edits}: {} bytes, {}", module.len(), describe(verdict)));
                on_event(PathEvent::Tested { pass, case: &case.with_module(index, module), verdict })
            }
            Progress::Improved { pass, module } => {
                on_event(PathEvent::Improved { pass, case: &case.with_module(index, module) })
            }
            Progress::AcceptsEmptyShader => {
                // Of several modules, one may well be of no matter. And a driver surely reads the one that it gets.
                if case.modules().len() == 1 && !self.bench.checks.on_driver {
                    observer.warn(
                        "even a shader that does nothing is interesting; make sure that the command reads the module \
                         it is given, and looks for the failure",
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
