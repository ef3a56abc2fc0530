//! Refuses the candidates of a reduction that are undefined on data under which the input is not.

use std::collections::BTreeSet;

use super::error::{EvaluationError, UndefinedBehaviour};
use super::execution::{Execution, Images, Shader, USUAL_SIZES, parse};
use super::machine::diagnostics::{Effect, Violation};
use super::machine::dispatch::Limits;
use super::machine::program::Watch;
use super::machine::subgroups::Division;
use super::outputs::evaluation::Written;
use super::risk::{Danger, danger_of, tolerant_runs};
use super::search::{Purpose, further_data};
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
    /// Refuses what is endless, unless the input is too. What cannot be evaluated passes.
    Ends,
    /// Refuses what is endless or out of bounds, unless the input is too. What cannot be evaluated passes.
    SafeToRun,
    /// Refuses all undefined behaviour, and what cannot be evaluated.
    Defined,
    /// The same, where the input may not reach outside our images either.
    DefinedOnDevice,
    /// As `Defined`, and also refuses to lose an output, or to leave it to the driver where the input does not.
    KeepsOutputs,
}

impl Strictness {
    pub fn keeps_defined(self) -> bool {
        !matches!(self, Self::Ends | Self::SafeToRun)
    }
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
    divisions: Vec<Division>,
    violations: Vec<Violation>,
    leaves_images: bool,
    written: BTreeSet<Written>,
    is_determinate: bool,
}

#[derive(Clone, Debug)]
pub struct Guard {
    strictness: Strictness,
    input_runs: Vec<InputRun>,
}

impl Guard {
    /// Tries the seed of `options` if `is_seed_fixed`. Otherwise it tries a few seeds, and then searches for data. The
    /// error says why the first seed would not do.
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
        if strictness.keeps_defined() && input_runs.iter().all(|run| run.written.is_empty()) {
            let purpose = Purpose { is_for_device: false, may_ignore_undefined_outputs: false };
            let found = further_data(input, options, &USUAL_SEEDS, purpose, cancel).into_iter().next();
            input_runs.splice(..0, found.and_then(|found| InputRun::new(&module, found, strictness, cancel).ok()));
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
            Err(Refusal::Evaluation(EvaluationError::Unsupported(_))) if !self.strictness.keeps_defined() => Ok(None),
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
        if !strictness.keeps_defined() {
            return Ok(Self::of_any_input(input, options, cancel)?);
        }
        let images = if strictness == Strictness::DefinedOnDevice { Images::Ours } else { Images::Any };
        let runs = Shader::new(input, &options, Watch::Nothing, cancel)?.defined_runs(Limits::FULL, images)?;
        let mut run = Self::of_runs(options, &runs);
        run.written = runs[0].evaluation.written.clone();
        run.written.retain(|output| runs.iter().all(|run| run.evaluation.written.contains(output)));
        run.is_determinate = runs.iter().all(|run| run.evaluation.is_determinate());
        Ok(run)
    }

    fn of_runs(options: DataOptions, runs: &[Execution]) -> Self {
        Self {
            options,
            limits: Limits::compared_to(runs.iter().map(|run| run.evaluation.steps).max().unwrap_or(ASSUMED_STEPS)),
            divisions: runs.iter().map(|run| run.division.clone()).collect(),
            violations: runs.iter().flat_map(|run| run.diagnostics.violations.clone()).collect(),
            leaves_images: runs.iter().any(|run| run.diagnostics.outside_image.is_some()),
            written: BTreeSet::new(),
            is_determinate: false,
        }
    }

    /// The input may be undefined, and even where it cannot be evaluated, a candidate may be.
    fn of_any_input(input: &Module, options: DataOptions, cancel: &Cancel) -> Result<Self, Cancelled> {
        let runs = tolerant_runs(input, &options, cancel);
        cancel.check()?;
        let mut run = Self::of_runs(options, &runs);
        // Where the input does not end either, a short look for what is out of bounds is all that is left to do.
        if run.violations.iter().any(|violation| danger_of(violation) == Some(Danger::Hang)) {
            run.limits = Limits::compared_to(0);
        }
        run.divisions = USUAL_SIZES.map(Division::Consecutive).into();
        Ok(Self { limits: run.limits.tolerant(), ..run })
    }

    fn judge(&self, candidate: &Module, strictness: Strictness, cancel: &Cancel) -> Result<(), Refusal> {
        let shader = Shader::new(candidate, &self.options, Watch::Nothing, cancel)?;
        let mut divisions = self.divisions.iter().take(if shader.has_subgroups() { usize::MAX } else { 1 });
        divisions
            .try_for_each(|division| self.judge_run(shader.run(division.clone(), self.limits)?, candidate, strictness))
    }

    fn judge_run(&self, run: Execution, candidate: &Module, strictness: Strictness) -> Result<(), Refusal> {
        let Execution { evaluation, diagnostics, .. } = run;
        let is_new = |violation: &Violation| match strictness {
            Strictness::Ends if danger_of(violation) != Some(Danger::Hang) => false,
            Strictness::Ends | Strictness::SafeToRun => {
                danger_of(violation).is_some_and(|new| self.violations.iter().all(|old| danger_of(old) != Some(new)))
            }
            // An index out of bounds that is never used is defined, but a reader of the result would stumble over it.
            _ => violation.effect != Effect::UnusedPointer || self.violations.is_empty(),
        };
        let outside_image = diagnostics.outside_image.filter(|_| !self.leaves_images && strictness != Strictness::Ends);
        if let Some(violation) = diagnostics.violations.into_iter().find(is_new).or(outside_image) {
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
