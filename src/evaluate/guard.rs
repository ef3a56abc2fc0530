//! Refuses the candidates of a reduction that are undefined on data under which the input is not.

use std::collections::BTreeSet;

use super::error::{EvaluationError, UndefinedBehaviour};
use super::execution::{Execution, parse};
use super::machine::diagnostics::{Effect, Violation};
use super::machine::dispatch::Limits;
use super::number::value::UndefinedKind;
use super::outputs::evaluation::Written;
use crate::cancel::{Cancel, Cancelled};
use crate::data::DataOptions;
use crate::module::Module;

/// Where the user gives no seed: small numbers and zeros, and then further kinds of data until the input is defined.
const USUAL_SEEDS: [u64; 2] = [1, 0];
const FURTHER_SEEDS: [u64; 4] = [2, 3, 4, 5];

/// Stands in for the steps of an input that cannot be evaluated.
const ASSUMED_STEPS: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// Refuses what is endless or out of bounds, unless the input is too. What cannot be evaluated passes.
    SafeToRun,
    /// Refuses all undefined behaviour, and what cannot be evaluated.
    Defined,
    /// Also refuses to lose an output, or to leave it to the driver where the input does not.
    KeepsOutputs,
}

/// Why the guard does not admit a candidate.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Evaluation(#[from] EvaluationError),
    #[error("it no longer writes {0}")]
    LostOutput(Written),
    #[error("correct drivers may differ on its outputs")]
    Indeterminate,
}

/// What the input does on one set of data.
#[derive(Clone, Debug)]
struct InputRun {
    options: DataOptions,
    limits: Limits,
    violations: Vec<Violation>,
    written: BTreeSet<Written>,
    is_determinate: bool,
}

#[derive(Clone, Debug)]
pub struct Guard {
    strictness: Strictness,
    input_runs: Vec<InputRun>,
}

impl Guard {
    /// Tries the seed of `options` if `is_seed_fixed`, and otherwise a few. The error says why the first would not do.
    pub fn new(
        input: &[u8],
        options: &DataOptions,
        is_seed_fixed: bool,
        strictness: Strictness,
        cancel: &Cancel,
    ) -> Result<Self, EvaluationError> {
        let module = parse(input)?;
        let on_seed = |seed| InputRun::new(&module, DataOptions { seed, ..options.clone() }, strictness, cancel);
        if is_seed_fixed {
            return Ok(Self { strictness, input_runs: vec![on_seed(options.seed)?] });
        }
        let (mut input_runs, mut errors) = (Vec::new(), Vec::new());
        for seed in USUAL_SEEDS.into_iter().chain(FURTHER_SEEDS) {
            if FURTHER_SEEDS.contains(&seed) && !input_runs.is_empty() {
                break;
            }
            match on_seed(seed) {
                Ok(input_run) => input_runs.push(input_run),
                Err(error) => errors.push(error),
            }
            cancel.check()?;
        }
        if input_runs.is_empty() { Err(errors.swap_remove(0)) } else { Ok(Self { strictness, input_runs }) }
    }

    /// The first data on which candidates are judged.
    pub fn options(&self) -> &DataOptions {
        &self.input_runs[0].options
    }

    /// Gives the reason if the candidate is refused.
    pub fn refusal(&self, candidate: &[u8], cancel: &Cancel) -> Result<Option<Refusal>, Cancelled> {
        let judged = parse(candidate).map_err(Refusal::from).and_then(|module| {
            self.input_runs.iter().try_for_each(|input_run| input_run.judge(&module, self.strictness, cancel))
        });
        match judged {
            Err(Refusal::Evaluation(EvaluationError::Cancelled(cancelled))) => Err(cancelled),
            Err(Refusal::Evaluation(EvaluationError::Unsupported(_))) if self.strictness == Strictness::SafeToRun => {
                Ok(None)
            }
            other => Ok(other.err()),
        }
    }
}

impl InputRun {
    fn new(
        input: &Module,
        options: DataOptions,
        strictness: Strictness,
        cancel: &Cancel,
    ) -> Result<Self, EvaluationError> {
        if strictness == Strictness::SafeToRun {
            return Ok(Self::of_any_input(input, options, cancel)?);
        }
        let Execution { evaluation, diagnostics, .. } =
            Execution::of(input, &options, Limits::FULL, false, cancel)?.defined(input)?;
        let (limits, is_determinate) = (Limits::compared_to(evaluation.steps), evaluation.is_determinate());
        Ok(Self { options, limits, violations: diagnostics.violations, written: evaluation.written, is_determinate })
    }

    /// The input may be undefined, and even where it cannot be evaluated, a candidate may be.
    fn of_any_input(input: &Module, options: DataOptions, cancel: &Cancel) -> Result<Self, Cancelled> {
        let (mut steps, mut violations) = (ASSUMED_STEPS, Vec::new());
        if let Ok(execution) = Execution::of(input, &options, Limits::FULL.tolerant(), false, cancel) {
            violations = execution.diagnostics.violations;
            // Where the input is endless too, a short look for what is out of bounds is all that is left to do.
            let is_endless = violations.iter().any(|violation| violation.origin.kind == UndefinedKind::Endless);
            steps = if is_endless { 0 } else { execution.evaluation.steps };
        }
        cancel.check()?;
        let limits = Limits::compared_to(steps).tolerant();
        Ok(Self { options, limits, violations, written: BTreeSet::new(), is_determinate: false })
    }

    fn judge(&self, candidate: &Module, strictness: Strictness, cancel: &Cancel) -> Result<(), Refusal> {
        let Execution { evaluation, diagnostics, .. } =
            Execution::of(candidate, &self.options, self.limits, false, cancel)?;
        let is_new = |violation: &&Violation| match strictness {
            Strictness::SafeToRun => {
                is_dangerous(violation)
                    && !self.violations.iter().any(|old| is_dangerous(old) && old.origin.kind == violation.origin.kind)
            }
            // An index out of bounds that is never used is defined, but a reader of the result would stumble over it.
            _ => violation.effect != Effect::UnusedPointer || self.violations.is_empty(),
        };
        if let Some(&violation) = diagnostics.violations.iter().find(is_new) {
            return Err(EvaluationError::Undefined(UndefinedBehaviour::of(violation, candidate)).into());
        }
        if strictness == Strictness::KeepsOutputs {
            if let Some(&lost) = self.written.difference(&evaluation.written).next() {
                return Err(Refusal::LostOutput(lost));
            }
            if self.is_determinate && !evaluation.is_determinate() {
                return Err(Refusal::Indeterminate);
            }
        }
        Ok(())
    }
}

/// Says why the module should not run on a device with this data, if the evaluator finds it endless or out of bounds.
pub fn danger(module: &[u8], options: &DataOptions, cancel: &Cancel) -> Option<String> {
    let module = parse(module).ok()?;
    let execution = Execution::of(&module, options, Limits::FULL.tolerant(), false, cancel).ok()?;
    let violation = execution.diagnostics.violations.into_iter().find(is_dangerous)?;
    Some(UndefinedBehaviour::of(violation, &module).to_string())
}

/// Whether it could hang a device, or make it touch memory that is not the shader's.
fn is_dangerous(violation: &Violation) -> bool {
    match violation.origin.kind {
        UndefinedKind::Endless => true,
        UndefinedKind::OutOfBounds => matches!(violation.effect, Effect::Immediate | Effect::Address),
        _ => false,
    }
}
