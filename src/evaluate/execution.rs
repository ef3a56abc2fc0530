//! A module made ready on some data, and its runs, whether or not they are defined.

use rustc_hash::FxHashMap;

use super::error::EvaluationError;
use super::lower::{has_subgroups, lower};
use super::machine::diagnostics::{Diagnostics, Violation};
use super::machine::dispatch::{Dispatch, Limits};
use super::machine::processor::Observed;
use super::machine::program::{Program, Watch, Watched};
use super::machine::subgroups::Division;
use super::number::value::{InstructionNumber, UndefinedKind};
use super::outputs::collect::collect;
use super::outputs::evaluation::Evaluation;
use crate::analysis::interface::{Interface, ScalarType};
use crate::cancel::Cancel;
use crate::data::{DataError, DataOptions, Place, RunData};
use crate::module::Module;

/// The most that all buffers and storage images of a run may take.
const MEMORY_LIMIT_MIB: u64 = 64;

/// The sizes of a subgroup on most GPUs and on lavapipe, and the others that Vulkan allows.
pub const USUAL_SIZES: [u32; 2] = [32, 8];
const OTHER_SIZES: [u32; 6] = [64, 16, 4, 128, 2, 1];

/// Whose images a shader is meant for. A texel that they may have, and ours do not, is unknown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Images {
    /// A device runs it on ours, so it has to stay within those.
    Ours,
    /// They are large enough, but a negative coordinate is outside them too.
    Larger,
    /// An application may also have made every access safe, by the feature `robustImageAccess`.
    Any,
}

impl Images {
    /// The access of a run that is outside these images.
    pub fn left_in(self, diagnostics: &Diagnostics) -> Option<Violation> {
        diagnostics.outside_image.filter(|outside| match self {
            Self::Ours => true,
            Self::Larger => outside.origin.kind == UndefinedKind::OutOfBounds,
            Self::Any => false,
        })
    }
}

pub struct Shader<'a> {
    pub module: &'a Module,
    pub interface: Interface,
    pub data: RunData,
    program: Program,
    pub cancel: &'a Cancel,
}

pub struct Execution {
    /// Not to be trusted if the diagnostics hold a violation.
    pub evaluation: Evaluation,
    pub diagnostics: Diagnostics,
    /// It has no effect on a shader that does not use subgroups.
    pub division: Division,
    /// These two are empty unless the run was watched.
    pub observed: Vec<(Watched, Observed)>,
    pub reads: FxHashMap<InstructionNumber, Vec<(Place, ScalarType)>>,
}

pub fn parse(bytes: &[u8]) -> Result<Module, EvaluationError> {
    Module::parse(bytes).map_err(|_| EvaluationError::Unsupported("it does not start with a SPIR-V header".into()))
}

impl<'a> Shader<'a> {
    pub fn new(
        module: &'a Module,
        options: &DataOptions,
        watch: Watch,
        cancel: &'a Cancel,
    ) -> Result<Self, EvaluationError> {
        let interface = options.interface(module).map_err(DataError::from)?;
        let data = RunData::new(&[&interface], options)?;
        Self::on_data(module, interface, data, watch, cancel)
    }

    pub fn on_data(
        module: &'a Module,
        interface: Interface,
        data: RunData,
        watch: Watch,
        cancel: &'a Cancel,
    ) -> Result<Self, EvaluationError> {
        if data.stored_bytes() > MEMORY_LIMIT_MIB << 20 {
            return Err(EvaluationError::Unsupported(format!(
                "its buffers and images pass the limit of {MEMORY_LIMIT_MIB} MiB"
            )));
        }
        let program = lower(module, &interface, &data, watch, cancel)?;
        Ok(Self { module, interface, data, program, cancel })
    }

    pub fn has_subgroups(&self) -> bool {
        has_subgroups(&self.interface)
    }

    pub fn run(&self, division: Division, limits: Limits) -> Result<Execution, EvaluationError> {
        let Self { interface, data, program, cancel, .. } = self;
        let subgroups = self.has_subgroups().then_some(&division);
        let mut dispatch = Dispatch::new(program, interface, data, limits, cancel);
        dispatch.run(subgroups)?;
        if dispatch.processor.diagnostics.first_atomic_result.is_some()
            && !dispatch.processor.memory.contentions.is_empty()
        {
            let contentions = std::mem::take(&mut dispatch.processor.memory.contentions);
            dispatch = Dispatch::new(program, interface, data, limits, cancel);
            dispatch.processor.memory.contentions = contentions;
            dispatch.run(subgroups)?;
        }
        let mut processor = dispatch.processor;
        let evaluation = collect(program, interface, &mut processor);
        let evaluation =
            Evaluation { steps: dispatch.steps, subgroup_size: subgroups.map(Division::size), ..evaluation };
        let observed = program.watched.iter().copied().zip(processor.observed).collect();
        Ok(Execution { evaluation, diagnostics: processor.diagnostics, division, observed, reads: processor.reads })
    }

    /// Fails if the run is not defined.
    pub fn defined_run(
        &self,
        division: Division,
        limits: Limits,
        images: Images,
    ) -> Result<Execution, EvaluationError> {
        let execution = self.run(division, limits)?;
        match execution.diagnostics.first_violation().or(images.left_in(&execution.diagnostics)) {
            Some(violation) => Err(EvaluationError::of(violation, self.module)),
            None => Ok(execution),
        }
    }

    /// The usual divisions into subgroups, or one that stands for all.
    pub fn usual_divisions(&self) -> impl Iterator<Item = Division> {
        USUAL_SIZES.into_iter().map(Division::Consecutive).take(if self.has_subgroups() { usize::MAX } else { 1 })
    }

    /// The defined runs under the usual divisions, or else the first under another. Many shaders are made for one size.
    pub fn defined_runs(&self, limits: Limits, images: Images) -> Result<Vec<Execution>, EvaluationError> {
        let mut outcomes: Vec<_> =
            self.usual_divisions().map(|division| self.defined_run(division, limits, images)).collect();
        for size in OTHER_SIZES {
            if self.has_subgroups()
                && outcomes.iter().all(|outcome| outcome.as_ref().is_err_and(EvaluationError::may_depend_on_subgroups))
            {
                outcomes.push(self.defined_run(Division::Consecutive(size), limits, images));
            }
        }
        self.cancel.check()?;
        if outcomes.iter().all(Result::is_err) {
            return outcomes.swap_remove(0).map(|_| Vec::new());
        }
        Ok(outcomes.into_iter().flatten().collect())
    }

    /// What holds however a device forms its subgroups, and the first error if the shader is undefined in some of them.
    pub fn run_in_any_subgroups(
        &self,
        limits: Limits,
        images: Images,
    ) -> Result<(Evaluation, Option<EvaluationError>), EvaluationError> {
        let sizes = USUAL_SIZES.into_iter().chain(OTHER_SIZES).map(Division::Consecutive);
        let divisions = sizes.chain([Division::Scattered(4), Division::Scattered(32)]);
        let (mut common, mut first_error): (Option<Evaluation>, _) = (None, None);
        for division in divisions.take(if self.has_subgroups() { usize::MAX } else { 1 }) {
            match (self.defined_run(division, limits, images), &mut common) {
                (Ok(execution), Some(common)) => common.widen(execution.evaluation),
                (Ok(execution), None) => common = Some(execution.evaluation),
                (Err(error), _) if error.may_depend_on_subgroups() => first_error = first_error.or(Some(error)),
                (Err(error), _) => return Err(error),
            }
        }
        match (common, first_error) {
            (Some(common), first_error) => Ok((common, first_error)),
            (None, error) => Err(error.expect("each of the runs has a result or an error")),
        }
    }
}
