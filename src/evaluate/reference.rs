//! A defined run of a module, against which a driver's outputs or a tool's version of the module are held.

use std::fmt;

use super::error::{EvaluationError, UndefinedBehaviour};
use super::execution::{Execution, parse};
use super::machine::diagnostics::Effect;
use super::machine::dispatch::Limits;
use super::outputs::evaluation::{Evaluation, Written};
use super::outputs::mismatch::Mismatch;
use crate::cancel::Cancel;
use crate::data::{DataError, DataOptions, RunData};

/// What is wrong with a tool's version of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Miscompile {
    Value(Mismatch),
    Undefined(UndefinedBehaviour),
    /// It no longer has an output that the original writes.
    Lost(Written),
}

impl fmt::Display for Miscompile {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Value(mismatch) => mismatch.fmt(out),
            Self::Undefined(undefined) => write!(out, "it has undefined behaviour: {undefined}"),
            Self::Lost(output) => write!(out, "{output} is no longer written"),
        }
    }
}

pub struct Reference {
    pub evaluation: Evaluation,
    options: DataOptions,
    data: RunData,
}

impl Reference {
    /// Fails unless the module is defined. With `input_steps`, it may take only a few times as many.
    pub fn new(
        module: &[u8],
        options: &DataOptions,
        input_steps: Option<u64>,
        cancel: &Cancel,
    ) -> Result<Self, EvaluationError> {
        let module = parse(module)?;
        let interface = options.interface(&module).map_err(DataError::from)?;
        let data = RunData::new(&[&interface], options)?;
        let limits = input_steps.map_or(Limits::FULL, Limits::compared_to);
        let execution = Execution::on_data(&module, &interface, &data, limits, false, cancel)?.defined(&module)?;
        Ok(Self { evaluation: execution.evaluation, options: options.clone(), data })
    }

    /// Runs a tool's version of the module on the same data. Fails if the evaluator cannot run that.
    pub fn first_miscompile(&self, compiled: &[u8], cancel: &Cancel) -> Result<Option<Miscompile>, EvaluationError> {
        let module = parse(compiled)?;
        let interface = self.options.interface(&module).map_err(DataError::from)?;
        // Generated data follows the types, which the tool may have changed.
        let mut data = RunData::new(&[&interface], &self.options)?;
        data.buffers.extend(self.data.buffers.clone());
        data.texels.extend(&self.data.texels);
        if !self.data.push_constants.is_empty() {
            data.push_constants = self.data.push_constants.clone();
        }
        let limits = Limits::compared_to(4 * self.evaluation.steps).tolerant();
        let Execution { evaluation, diagnostics, .. } =
            Execution::on_data(&module, &interface, &data, limits, false, cancel)?;

        // An undefined output is wrong only where the original has a value, and the comparison finds those.
        if let Some(&violation) =
            diagnostics.violations.iter().find(|each| !matches!(each.effect, Effect::Output | Effect::UnusedPointer))
        {
            // After a guess, the original may be just as undefined on a path that the evaluator did not take.
            let is_certain = violation.origin.is_certain
                && violation.unmodelled_cause.is_none()
                && self.evaluation.first_guess.is_none();
            return Ok(is_certain.then(|| Miscompile::Undefined(UndefinedBehaviour::of(violation, &module))));
        }
        if let Some(mismatch) = self.evaluation.first_difference(&evaluation) {
            return Ok(Some(Miscompile::Value(mismatch)));
        }
        if self.evaluation.first_guess.is_some() || evaluation.first_guess.is_some() {
            return Ok(None);
        }
        // A store to a buffer may go if it changes nothing, but every output has to be written.
        let mut lost = self.evaluation.written.difference(&evaluation.written);
        Ok(lost.find(|output| !matches!(output, Written::Descriptor(_))).copied().map(Miscompile::Lost))
    }
}
