//! Turns an entry point and its data into a program.

pub mod access;
pub mod arrangement;
pub mod builder;
mod flow;
pub mod operation;
pub mod pointer;
mod variables;

use smallvec::SmallVec;
use spirv::{ExecutionMode, ExecutionModel, Op};

use super::error::EvaluationError;
use super::instructions;
use super::machine::program::{Program, Watch};
use super::naming::name_instruction;
use super::number::value::InstructionNumber;
use crate::analysis::interface::{Interface, Shape, TypeLayout};
use crate::cancel::Cancel;
use crate::data::RunData;
use crate::module::{Instruction, Module};
use builder::{Builder, LowerError, Lowered, OrInvalid, REGISTER_LIMIT};
use flow::{Flow, LoweredCode};
use operation::Operation;
use variables::Variables;

pub fn lower(
    module: &Module,
    interface: &Interface,
    data: &RunData,
    watch: Watch,
    cancel: &Cancel,
) -> Result<Program, EvaluationError> {
    let refuse = |error, at| refusal(error, module, at);
    let mut builder = Builder::new(module, interface.declarations.clone());
    builder.keeps_infinities = [ExecutionMode::SignedZeroInfNanPreserve, ExecutionMode::FPFastMathDefault]
        .iter()
        .any(|mode| interface.modes.contains_key(mode));
    builder.watch = watch;
    builder.processor.diagnostics.ignores_undefined_outputs = data.ignores_undefined_outputs;
    builder.has_subgroups = has_subgroups(interface);
    builder.tracks_paths = builder.has_subgroups || may_index_differently(interface);
    let mut variables = Variables::new(interface, data, &mut builder);
    let mut prologue = Vec::new();
    for (at, instruction) in (0..).zip(&module.instructions).take_while(|(_, each)| each.op != Op::Function) {
        if instruction.is_variable() {
            variables.declare(&mut builder, instruction, at).map_err(|error| refuse(error, at))?;
            prologue.append(&mut builder.actions);
        } else {
            let steps = builder.steps;
            declare(&mut builder, instruction, at).map_err(|error| refuse(error, at))?;
            builder.steps = steps;
        }
    }
    (builder.actions, builder.is_declaring) = (prologue, false);

    variables.mark_addresses(&mut builder);

    let mut flow = Flow::new(module, builder, interface.function);
    while let Some(body) = flow.next_function() {
        for at in body {
            flow.lower(at).map_err(|error| refuse(error, at))?;
            if at % 4096 == 0 {
                cancel.check()?;
            }
        }
    }
    let Some(LoweredCode { segments, mut builder, watched }) = flow.finish() else {
        return Err(EvaluationError::Unsupported("a block or a function is missing, or has no end".into()));
    };
    variables.mark_incoherent(&mut builder);
    Ok(Program {
        segments,
        start: builder.processor,
        stage_variables: variables.of_stage,
        writable: variables.writable,
        watched,
    })
}

/// In other stages, the other lanes belong to vertices or pixels that the evaluator does not run.
pub fn has_subgroups(interface: &Interface) -> bool {
    interface.uses_subgroups && interface.stage == ExecutionModel::GLCompute
}

/// Whether there is an array that invocations must index alike.
fn may_index_differently(interface: &Interface) -> bool {
    let is_array = |ty: &TypeLayout| matches!(ty.shape, Shape::Array { .. });
    let mut push_constants = interface.push_constants.iter().flat_map(|block| block.layout.members());
    interface.workgroup_size.is_some_and(|size| size != [1; 3])
        && (interface.used_descriptors().any(|descriptor| descriptor.count > 1)
            || push_constants.any(|member| is_array(&member.layout)))
}

fn refusal(error: LowerError, module: &Module, at: InstructionNumber) -> EvaluationError {
    let instruction = name_instruction(module, at);
    EvaluationError::Unsupported(match error {
        LowerError::Invalid => format!("{instruction} is not valid; spirv-val says why"),
        LowerError::Unmodelled => format!("{instruction} is not modelled"),
        LowerError::TooLarge => format!("with {instruction}, its values pass the limit of {REGISTER_LIMIT} scalars"),
    })
}

/// Takes in a global instruction that is not a variable. A constant is computed at once.
fn declare(builder: &mut Builder, instruction: &Instruction, at: InstructionNumber) -> Lowered {
    let Some(id) = instruction.id else { return Ok(()) };
    if instruction.op == Op::ExtInstImport {
        builder.imports.insert(id, instruction.first_text());
    }
    if instruction.ty.is_none() {
        return Ok(());
    }
    let words: SmallVec<[u32; 8]> = instruction.operand_words().collect();
    let ids: SmallVec<[u32; 8]> = instruction.used_ids().collect();
    let (op, words) = match (instruction.op, words.as_slice()) {
        (Op::SpecConstantOp, [op, words @ ..]) => (Op::from_u32(*op).or_invalid()?, words),
        (op, words) => (op, words),
    };
    instructions::lower(op, &mut Operation { builder, id: Some(id), words, at, is_relaxed: false }, &ids)?;
    for action in builder.actions.drain(..) {
        action(&mut builder.processor);
    }
    Ok(())
}
