//! Holds a driver's outputs, or a tool's version of a module, against a defined run of that module.

use std::fmt;

use spirv::ExecutionModel;

use super::error::{EvaluationError, UndefinedBehaviour, describe_guess, describe_outside_image};
use super::execution::{Execution, Images, Shader, parse};
use super::machine::diagnostics::{Effect, Violation};
use super::machine::dispatch::Limits;
use super::machine::program::Watch;
use super::machine::subgroups::Division;
use super::number::value::UndefinedKind;
use super::outputs::bytes::Stored;
use super::outputs::evaluation::{Evaluation, Written, words_of};
use super::outputs::mismatch::Mismatch;
use super::outputs::moved::{Moved, first_moved};
use crate::cancel::Cancel;
use crate::data::{DataError, DataOptions, Outputs, RunData, Subgroups};
use crate::module::Module;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Wrong(Fault),
    /// Some value that the shader stores was compared, and all that were are allowed.
    Right,
    NotJudged(Gap),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Value(Mismatch),
    /// The rest are about a tool's version of the module.
    Undefined(UndefinedBehaviour),
    /// It no longer has an output that the original writes.
    Lost(Written),
    /// It gives other results, and finds its data or leaves its results in another place.
    Moved(Moved),
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Value(mismatch) => mismatch.fmt(out),
            Self::Undefined(undefined) => write!(out, "it has undefined behaviour: {undefined}"),
            Self::Lost(output) => write!(out, "{output} is no longer written"),
            Self::Moved(moved) => moved.fmt(out),
        }
    }
}

/// Why nothing that a defined shader stores was compared.
#[derive(Clone, Debug, PartialEq)]
pub enum Gap {
    NothingStored,
    /// Says why.
    Unknown(String),
    /// Says why a tool's version of the module has no known result.
    Compiled(String),
}

pub struct Judgement {
    pub verdict: Verdict,
    pub steps: u64,
    pub stage: ExecutionModel,
    /// Whether the module stores anything that is known. A tool can make it undefined even if it does not.
    pub has_result: bool,
}

/// A module, and the data to run it on.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub module: &'a [u8],
    pub options: &'a DataOptions,
    /// For a candidate of a reduction, which may take only a few times the steps of the input.
    pub input_steps: Option<u64>,
    pub cancel: &'a Cancel,
}

impl Reference<'_> {
    fn limits(self) -> Limits {
        self.input_steps.map_or(Limits::FULL, Limits::compared_to)
    }

    /// What a device with these subgroups has to give, or else any device. Fails unless that is defined.
    pub fn on_device(self, subgroups: Option<&Subgroups>) -> Result<Evaluation, EvaluationError> {
        self.evaluate_on_device(&parse(self.module)?, subgroups)
    }

    fn evaluate_on_device(self, module: &Module, subgroups: Option<&Subgroups>) -> Result<Evaluation, EvaluationError> {
        let shader = Shader::new(module, self.options, Watch::Nothing, self.cancel)?;
        let Some(Subgroups { size, seats }) = subgroups.cloned() else {
            let (evaluation, error) = shader.run_in_any_subgroups(self.limits(), Images::Ours)?;
            return error.map_or(Ok(evaluation), Err);
        };
        Ok(shader.defined_run(Division::Listed { size, seats }, self.limits(), Images::Ours)?.evaluation)
    }

    /// Fails unless the module is defined on the device.
    pub fn judge_driver(self, seen: &Outputs) -> Result<Judgement, EvaluationError> {
        let module = parse(self.module)?;
        let evaluation = self.evaluate_on_device(&module, seen.subgroups.as_ref())?;
        let is_shown = |name| words_of(seen, name).is_some_and(|words| words.iter().any(Option::is_some));
        let verdict = match evaluation.first_mismatch(seen) {
            Some(mismatch) => Verdict::Wrong(Fault::Value(mismatch)),
            None => unless_nothing_compared(&module, &evaluation, evaluation.stored_in(is_shown)),
        };
        Ok(Judgement::of(verdict, &evaluation))
    }

    /// Runs a tool's version of the module on the same data, in the same subgroups. Fails unless the module is defined.
    pub fn judge_tool(self, compiled: &[u8]) -> Result<Judgement, EvaluationError> {
        let module = parse(self.module)?;
        let original = Shader::new(&module, self.options, Watch::Nothing, self.cancel)?;
        let runs = original.defined_runs(self.limits(), Images::Any)?;
        let compiled = parse(compiled);
        let shader =
            compiled.as_ref().map_err(Clone::clone).and_then(|compiled| self.on_same_data(compiled, &original));
        let mut judgements = Vec::new();
        for run in &runs {
            let verdict = match shader.as_ref().map_err(Clone::clone).and_then(|shader| compare(&original, run, shader))
            {
                Ok(verdict) => verdict,
                Err(cancelled @ EvaluationError::Cancelled(_)) => return Err(cancelled),
                Err(error) => Verdict::NotJudged(Gap::Compiled(error.to_string())),
            };
            judgements.push(Judgement::of(verdict, &run.evaluation));
        }
        let steps = judgements.iter().map(|judgement| judgement.steps).max().unwrap_or(0);
        let most_telling = judgements.into_iter().min_by_key(|judgement| match judgement.verdict {
            Verdict::Wrong(_) => 0,
            Verdict::Right => 1,
            Verdict::NotJudged(_) => 2,
        });
        Ok(Judgement { steps, ..most_telling.expect("a defined module has a run") })
    }

    fn on_same_data<'a>(self, compiled: &'a Module, original: &Shader<'a>) -> Result<Shader<'a>, EvaluationError> {
        let interface = self.options.interface(compiled).map_err(DataError::from)?;
        // Generated data follows the types, which the tool may have changed.
        let (mut data, given) = (RunData::new(&[&interface], self.options)?, &original.data);
        data.buffers.extend(given.buffers.clone());
        data.images.extend(&given.images);
        data.pointers = given.pointers.clone();
        if !given.push_constants.is_empty() {
            data.push_constants = given.push_constants.clone();
        }
        Shader::on_data(compiled, interface, data, Watch::Nothing, original.cancel)
    }
}

impl Judgement {
    fn of(verdict: Verdict, evaluation: &Evaluation) -> Self {
        Self {
            verdict,
            steps: evaluation.steps,
            stage: evaluation.stage,
            has_result: evaluation.stored() >= Stored::Zero,
        }
    }
}

/// The verdict where nothing was found wrong.
fn unless_nothing_compared(module: &Module, evaluation: &Evaluation, compared: Stored) -> Verdict {
    match compared {
        Stored::Zero | Stored::Value => Verdict::Right,
        Stored::Nothing if evaluation.first_guess.is_none() => Verdict::NotJudged(Gap::NothingStored),
        _ => Verdict::NotJudged(Gap::Unknown(why_unknown(module, evaluation))),
    }
}

fn why_unknown(module: &Module, evaluation: &Evaluation) -> String {
    use ExecutionModel::{Fragment, GLCompute, Vertex};
    match (evaluation.first_guess, evaluation.stage) {
        (_, stage) if !matches!(stage, GLCompute | Fragment | Vertex) => {
            format!("the results of the stage {stage:?} are not modelled")
        }
        (Some(guess), _) => describe_guess(module, guess),
        (None, _) if evaluation.stored() >= Stored::Zero => "the driver shows none of those that are known".into(),
        (None, _) => match evaluation.outside_image {
            Some(access) => describe_outside_image(module, access),
            None => "the specification leaves open all that it stores, or that is not modelled".into(),
        },
    }
}

fn compare(original: &Shader, run: &Execution, compiled: &Shader) -> Result<Verdict, EvaluationError> {
    let ours = &run.evaluation;
    let limits = Limits::compared_to(4 * ours.steps).tolerant();
    let Execution { evaluation: theirs, diagnostics, .. } = compiled.run(run.division.clone(), limits)?;
    let wrong = |fault| {
        let moved = first_moved((original.module, &original.interface), (compiled.module, &compiled.interface));
        Ok(Verdict::Wrong(moved.map_or(fault, Fault::Moved)))
    };
    let is_certain = |violation: Violation| {
        // After a guess, the original may be just as undefined on a path that the evaluator did not take.
        let is_real = violation.origin.kind != UndefinedKind::TooLong && violation.unmodelled_cause.is_none();
        is_real && violation.origin.is_certain && ours.first_guess.is_none()
    };
    // An undefined output is wrong only where the original has a value, and the comparison finds those.
    let mut violations = diagnostics.violations.iter().copied();
    let violation = violations.find(|each| !matches!(each.effect, Effect::Output | Effect::UnusedPointer));
    if let Some(violation) = violation.or(diagnostics.outside_image.filter(|_| run.diagnostics.outside_image.is_none()))
    {
        return match is_certain(violation) {
            true => wrong(Fault::Undefined(UndefinedBehaviour::of(violation, compiled.module))),
            false if ours.stored() < Stored::Zero => Ok(unless_nothing_compared(original.module, ours, ours.stored())),
            false => Err(EvaluationError::of(violation, compiled.module)),
        };
    }
    if let Some(mismatch) = ours.first_difference(&theirs) {
        return wrong(Fault::Value(mismatch));
    }
    let mut lost = ours.written.difference(&theirs.written).filter(|output| ours.needs_store_to(**output));
    if let (Some(lost), None, None) = (lost.next(), ours.first_guess, theirs.first_guess) {
        return wrong(Fault::Lost(*lost));
    }
    let compared = ours
        .stored_in(|name| theirs.contents.get(&name).is_some_and(|it| !it.is_unknown && it.stored != Stored::Unknown));
    if compared < Stored::Zero && ours.stored() >= Stored::Zero {
        return Ok(Verdict::NotJudged(Gap::Compiled(why_unknown(compiled.module, &theirs))));
    }
    Ok(unless_nothing_compared(original.module, ours, compared))
}
