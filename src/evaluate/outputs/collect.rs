//! Reads the outputs from the state in which a run has ended.

use std::collections::{BTreeMap, BTreeSet};

use spirv::{BuiltIn, ExecutionModel};

use super::bytes::{Inexact, OutputBytes, Stored};
use super::evaluation::{Evaluation, Written};
use super::mismatch::OutputName;
use crate::analysis::interface::{Interface, ScalarKind, ScalarType, SlotPlace};
use crate::evaluate::machine::processor::Processor;
use crate::evaluate::machine::program::Program;
use crate::evaluate::machine::region::{Region, RegionKind};
use crate::evaluate::number::format::FloatFormat;
use crate::evaluate::number::real::Real;
use crate::evaluate::number::value::{Doubt, Value};

/// An undefined output goes into the processor's diagnostics. The steps and the size of a subgroup are left to the caller.
pub fn collect(program: &Program, interface: &Interface, processor: &mut Processor) -> Evaluation {
    let mut evaluation = Evaluation {
        contents: BTreeMap::new(),
        written: BTreeSet::new(),
        first_guess: processor.diagnostics.first_guess,
        outside_image: processor.diagnostics.outside_image.map(|outside| outside.origin.at),
        steps: 0,
        stage: interface.stage,
        subgroup_size: None,
    };
    collect_buffers(&mut evaluation, program, interface, processor);
    collect_outputs(&mut evaluation, program, interface, processor);
    evaluation
}

fn collect_buffers(evaluation: &mut Evaluation, program: &Program, interface: &Interface, processor: &Processor) {
    // In other stages, a driver runs more invocations than the evaluator.
    let is_whole_run = matches!(interface.stage, ExecutionModel::GLCompute | ExecutionModel::Fragment);
    for (&binding, regions) in &program.writable {
        let regions = &processor.memory.regions[regions.clone()];
        if regions.iter().any(|region| region.was_written) {
            evaluation.written.insert(Written::Descriptor(binding));
        }
        if regions.iter().any(|region| matches!(region.kind, RegionKind::Handle { .. })) {
            continue;
        }
        let mut contents = OutputBytes::default();
        for region in regions {
            append(&mut contents, region);
            let is_writable = region.kind == RegionKind::Storage || region.was_written;
            contents.is_unknown |= is_writable && (!is_whole_run || evaluation.first_guess.is_some());
        }
        let name =
            if regions.iter().any(|region| region.image.is_some()) { OutputName::Image } else { OutputName::Buffer };
        evaluation.contents.insert(name(binding), contents);
    }
}

fn append(contents: &mut OutputBytes, region: &Region) {
    let start = contents.bytes.len();
    contents.bytes.extend_from_slice(&region.bytes);
    contents.bytes.resize(contents.bytes.len().next_multiple_of(4), 0);
    let mut offset = 0;
    while !region.is_untouched() && offset < region.bytes.len() {
        let size = region.size_at(offset).min(region.bytes.len() - offset);
        let value = region.read(offset, size).unwrap_or(Value::guess(0));
        if !value.doubt.is_none() {
            contents.inexact.insert(start + offset, Inexact { size, doubt: value.doubt });
        }
        if region.was_written_at(offset) {
            contents.stored = contents.stored.max(Stored::of(value));
            contents.written_words.push((start + offset) / 4);
        }
        offset += size;
    }
}

fn collect_outputs(evaluation: &mut Evaluation, program: &Program, interface: &Interface, processor: &mut Processor) {
    let is_whole_run = matches!(interface.stage, ExecutionModel::Vertex | ExecutionModel::Fragment);
    let is_unknown = !is_whole_run || evaluation.first_guess.is_some();
    let may_be_masked = !keeps_first_sample(program, interface, processor);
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
            contents.is_unknown = is_unknown || (may_be_masked && matches!(name, OutputName::Location(_)));
            let (offset, size) = (4 * component as usize, slot.scalar.bytes().max(4));
            while contents.bytes.len() < offset + size {
                contents.bytes.extend([0; 4]);
                contents.put(contents.bytes.len() - 4, 4, unwritten);
            }
            let value = widened(value, slot.scalar, variable.at);
            contents.put(offset, size, value);
            if is_written {
                contents.stored = contents.stored.max(Stored::of(value));
            }
        }
    }
}

/// A fragment's own sample mask decides whether its colours are kept.
fn keeps_first_sample(program: &Program, interface: &Interface, processor: &Processor) -> bool {
    let first_word = SlotPlace::BuiltIn { built_in: BuiltIn::SampleMask, index: 0 };
    interface.outputs.iter().all(|output| {
        let Some(index) = output.slots.iter().position(|slot| slot.place == first_word) else { return true };
        let mask = program
            .stage_variables
            .get(&output.variable)
            .and_then(|it| processor.registers.get(it.registers.start + index));
        mask.is_some_and(|mask| mask.doubt.is_none() && mask.bits & 1 == 1)
    })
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
