//! Turns an entry point and its data into a program.

pub mod arrangement;
pub mod builder;
mod flow;
pub mod operation;
mod variables;

use smallvec::SmallVec;
use spirv::{ExecutionMode, Op};

use super::error::EvaluationError;
use super::instructions;
use super::machine::program::Program;
use super::naming::name_instruction;
use super::number::value::InstructionNumber;
use crate::analysis::interface::Interface;
use crate::cancel::Cancel;
use crate::data::RunData;
use crate::module::{Instruction, Module};
use builder::{Builder, LowerError, Lowered, OrInvalid, REGISTER_LIMIT};
use flow::{Flow, LoweredCode};
use operation::Operation;
use variables::Variables;

/// With `is_traced`, the program also notes which blocks run and what each value is.
pub fn lower(
    module: &Module,
    interface: &Interface,
    data: &RunData,
    is_traced: bool,
    cancel: &Cancel,
) -> Result<Program, EvaluationError> {
    let refuse = |error, at| refusal(error, module, at);
    let mut builder = Builder::new(module, interface.declarations.clone());
    builder.keeps_infinities = [ExecutionMode::SignedZeroInfNanPreserve, ExecutionMode::FPFastMathDefault]
        .iter()
        .any(|mode| interface.modes.contains_key(mode));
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
    builder.actions = prologue;

    let mut flow = Flow::new(module, builder, interface.function, is_traced);
    while let Some(body) = flow.next_function() {
        for at in body {
            flow.lower(at).map_err(|error| refuse(error, at))?;
            if at % 4096 == 0 {
                cancel.check()?;
            }
        }
    }
    let Some(LoweredCode { segments, start, watched }) = flow.finish() else {
        return Err(EvaluationError::Unsupported("a block or a function is missing, or has no end".into()));
    };
    Ok(Program { segments, start, stage_variables: variables.of_stage, writable: variables.writable, watched })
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
