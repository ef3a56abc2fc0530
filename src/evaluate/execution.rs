//! One run of a module from its bytes to its results, whether or not it is defined.

use std::collections::{BTreeMap, BTreeSet};

use spirv::ExecutionModel;

use super::error::EvaluationError;
use super::lower::lower;
use super::machine::diagnostics::Diagnostics;
use super::machine::dispatch::{Dispatch, Limits};
use super::machine::memory::{Region, RegionKind};
use super::machine::processor::{Observed, Processor};
use super::machine::program::{Program, Watched};
use super::naming::name_instruction;
use super::number::format::FloatFormat;
use super::number::real::Real;
use super::number::value::{Doubt, Value};
use super::outputs::bytes::{Inexact, OutputBytes};
use super::outputs::evaluation::{Evaluation, Written};
use super::outputs::mismatch::OutputName;
use crate::analysis::interface::{Interface, ScalarKind, ScalarType, SlotPlace};
use crate::cancel::Cancel;
use crate::data::{DataError, DataOptions, RunData};
use crate::module::Module;

/// The most that all buffers of a run may take.
const BUFFER_LIMIT_MIB: usize = 64;

pub struct Execution {
    /// Not to be trusted if the diagnostics hold a violation.
    pub evaluation: Evaluation,
    pub diagnostics: Diagnostics,
    /// Empty unless the run was traced.
    pub observed: Vec<(Watched, Observed)>,
}

pub fn parse(bytes: &[u8]) -> Result<Module, EvaluationError> {
    Module::parse(bytes).map_err(|_| EvaluationError::Unsupported("it does not start with a SPIR-V header".into()))
}

impl Execution {
    pub fn of(
        module: &Module,
        options: &DataOptions,
        limits: Limits,
        is_traced: bool,
        cancel: &Cancel,
    ) -> Result<Self, EvaluationError> {
        let interface = options.interface(module).map_err(DataError::from)?;
        let data = RunData::new(&[&interface], options)?;
        Self::on_data(module, &interface, &data, limits, is_traced, cancel)
    }

    pub fn on_data(
        module: &Module,
        interface: &Interface,
        data: &RunData,
        limits: Limits,
        is_traced: bool,
        cancel: &Cancel,
    ) -> Result<Self, EvaluationError> {
        let bytes: usize = data.buffers.values().flat_map(|buffer| &buffer.elements).map(Vec::len).sum();
        if bytes > BUFFER_LIMIT_MIB << 20 {
            return Err(EvaluationError::Unsupported(format!("its buffers pass the limit of {BUFFER_LIMIT_MIB} MiB")));
        }
        let program = lower(module, interface, data, is_traced, cancel)?;
        let mut dispatch = Dispatch::new(&program, interface, data, limits, cancel);
        dispatch.run()?;
        if dispatch.processor.diagnostics.first_atomic_result.is_some()
            && !dispatch.processor.memory.contentions.is_empty()
        {
            let contentions = std::mem::take(&mut dispatch.processor.memory.contentions);
            dispatch = Dispatch::new(&program, interface, data, limits, cancel);
            dispatch.processor.memory.contentions = contentions;
            dispatch.run()?;
        }
        let (mut processor, steps) = (dispatch.processor, dispatch.steps);
        let first_guess = processor.diagnostics.first_guess.map(|at| name_instruction(module, at));
        let mut evaluation = Evaluation {
            contents: BTreeMap::new(),
            written: BTreeSet::new(),
            first_guess,
            steps,
            stage: interface.stage,
        };
        collect_buffers(&mut evaluation, &program, interface, &processor);
        collect_outputs(&mut evaluation, &program, interface, &mut processor);
        let observed = program.watched.into_iter().zip(processor.observed).collect();
        Ok(Self { evaluation, diagnostics: processor.diagnostics, observed })
    }

    /// Fails if the run was not defined.
    pub fn defined(self, module: &Module) -> Result<Self, EvaluationError> {
        match self.diagnostics.first_violation() {
            Some(violation) => Err(EvaluationError::of(violation, module)),
            None => Ok(self),
        }
    }
}

fn collect_buffers(evaluation: &mut Evaluation, program: &Program, interface: &Interface, processor: &Processor) {
    // In other stages, a driver runs more invocations than the evaluator.
    let is_whole_run = matches!(interface.stage, ExecutionModel::GLCompute | ExecutionModel::Fragment);
    for (&binding, regions) in &program.writable {
        let regions = &processor.memory.regions[regions.clone()];
        if regions.iter().any(|region| region.was_written) {
            evaluation.written.insert(Written::Descriptor(binding));
        }
        if regions.iter().any(|region| matches!(region.kind, RegionKind::Image(_))) {
            continue;
        }
        let mut contents = OutputBytes::default();
        for region in regions {
            append(&mut contents, region);
            let is_writable = region.kind == RegionKind::Storage || region.was_written;
            contents.is_unknown |= is_writable && (!is_whole_run || evaluation.first_guess.is_some());
        }
        evaluation.contents.insert(OutputName::Buffer(binding), contents);
    }
}

fn append(contents: &mut OutputBytes, region: &Region) {
    let start = contents.bytes.len();
    contents.bytes.extend_from_slice(&region.bytes);
    contents.bytes.resize(contents.bytes.len().next_multiple_of(4), 0);
    let mut offset = 0;
    while region.was_written && offset < region.bytes.len() {
        let size = region.size_at(offset).min(region.bytes.len() - offset);
        if let Some(Value { doubt, .. }) = region.read(offset, size).filter(|value| !value.doubt.is_none()) {
            contents.inexact.insert(start + offset, Inexact { size, doubt });
        }
        offset += size;
    }
}

fn collect_outputs(evaluation: &mut Evaluation, program: &Program, interface: &Interface, processor: &mut Processor) {
    let is_whole_run = matches!(interface.stage, ExecutionModel::Vertex | ExecutionModel::Fragment);
    let is_unknown = !is_whole_run || evaluation.first_guess.is_some() || is_masked(interface);
    for output in &interface.outputs {
        let Some(variable) = program.stage_variables.get(&output.variable) else { continue };
        let unwritten = Value::unset(variable.at);
        for (register, slot) in variable.registers.clone().zip(output.slots.iter().cycle()) {
            // A run that was cut short may have left no registers.
            let value = processor.registers.get(register).copied().filter(|_| !processor.is_discarded);
            let value = value.unwrap_or(unwritten);
            let is_written = !matches!(value.doubt, Doubt::Undefined(origin) if origin.at == variable.at);
            if is_written {
                processor.diagnostics.note_output(value.doubt, variable.at);
                evaluation.written.insert(match slot.place {
                    SlotPlace::Location { location, component } => Written::Location { location, component },
                    SlotPlace::BuiltIn { built_in, index } => Written::BuiltIn { built_in, index },
                });
            }
            let (name, component) = match slot.place {
                _ if output.blend_index != 0 => continue,
                SlotPlace::Location { location, component } => (OutputName::Location(location), component),
                SlotPlace::BuiltIn { built_in, index } => (OutputName::BuiltIn(built_in), index),
            };
            let contents = evaluation.contents.entry(name).or_default();
            contents.is_unknown = is_unknown;
            let (offset, size) = (4 * component as usize, slot.scalar.bytes().max(4));
            while contents.bytes.len() < offset + size {
                contents.bytes.extend([0; 4]);
                contents.put(contents.bytes.len() - 4, 4, unwritten);
            }
            contents.put(offset, size, widened(value, slot.scalar, variable.at));
        }
    }
}

/// Whether a fragment's own sample mask decides if its outputs are kept.
fn is_masked(interface: &Interface) -> bool {
    let mut slots = interface.outputs.iter().flat_map(|output| &output.slots);
    slots.any(|slot| matches!(slot.place, SlotPlace::BuiltIn { built_in: spirv::BuiltIn::SampleMask, .. }))
}

/// An output as an attachment of 32-bit or 64-bit components holds it.
fn widened(value: Value, scalar: ScalarType, at: u32) -> Value {
    let format = FloatFormat::of_width(scalar.bits.max(32));
    match scalar.kind {
        _ if value.doubt.is_undefined() => value,
        // An attachment may flush a denormal, and reading a float allows for that.
        ScalarKind::Float => {
            format.exposed(Real::read(value, FloatFormat::of_width(scalar.bits)).converted(format).write(at))
        }
        ScalarKind::Signed if scalar.bits < 32 => {
            Value { bits: scalar.sign_extend(value.bits) as u64, doubt: value.bit_doubt() }.cut_to(32)
        }
        _ if scalar.bits < 32 => Value { bits: value.bits, doubt: value.bit_doubt() },
        _ => value,
    }
}
