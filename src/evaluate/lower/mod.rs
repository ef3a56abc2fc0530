//! Turns an entry point and its data into a program.

mod flow;
mod types;
mod variables;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{ExecutionMode, Op};

use super::builder::{Builder, Lowered, Obstacle, OrInvalid, REGISTER_LIMIT};
use super::error::{EvaluationError, name_instruction};
use super::instructions;
use super::operation::Operation;
use super::program::Program;
use super::value::{InstructionNumber, Value};
use crate::analysis::interface::Interface;
use crate::cancel::Cancel;
use crate::data::RunData;
use crate::module::{Id, Instruction, Module};
use flow::{Flow, LoweredCode};
use variables::Variables;

/// With `is_traced`, the program also notes which blocks run and what each value is.
pub fn lower(
    module: &Module,
    interface: &Interface,
    data: &RunData,
    is_traced: bool,
    cancel: &Cancel,
) -> Result<Program, EvaluationError> {
    let refuse = |obstacle, at| refusal(obstacle, module, at);
    let mut builder = Builder::new(module);
    builder.keeps_infinities = [ExecutionMode::SignedZeroInfNanPreserve, ExecutionMode::FPFastMathDefault]
        .iter()
        .any(|mode| interface.modes.contains_key(mode));
    let mut variables = Variables::new(interface, data, &mut builder);
    let specialized = interface.spec_constants.iter().filter_map(|each| Some((each.constant, each.given?))).collect();
    let mut prologue = Vec::new();
    for (at, instruction) in (0..).zip(&module.instructions).take_while(|(_, each)| each.op != Op::Function) {
        if instruction.is_variable() {
            variables.declare(&mut builder, instruction, at).map_err(|obstacle| refuse(obstacle, at))?;
            prologue.append(&mut builder.actions);
        } else {
            let steps = builder.steps;
            declare(&mut builder, &specialized, instruction, at).map_err(|obstacle| refuse(obstacle, at))?;
            builder.steps = steps;
        }
    }
    builder.actions = prologue;

    let mut flow = Flow::new(module, builder, interface.function, is_traced);
    while let Some(body) = flow.next_function() {
        for at in body {
            flow.lower(at).map_err(|obstacle| refuse(obstacle, at))?;
            if at % 4096 == 0 {
                cancel.check()?;
            }
        }
    }
    let Some(LoweredCode { stretches, start, watched }) = flow.finish() else {
        return Err(EvaluationError::Unsupported("a block or a function is missing, or has no end".into()));
    };
    Ok(Program { stretches, start, stage_variables: variables.of_stage, writable: variables.writable, watched })
}

fn refusal(obstacle: Obstacle, module: &Module, at: InstructionNumber) -> EvaluationError {
    let instruction = name_instruction(module, at);
    EvaluationError::Unsupported(match obstacle {
        Obstacle::Invalid => format!("{instruction} is not valid; spirv-val says why"),
        Obstacle::Unmodelled => format!("{instruction} is not modelled"),
        Obstacle::TooLarge => format!("with {instruction}, its values pass the limit of {REGISTER_LIMIT} scalars"),
    })
}

/// Takes in a global instruction that is not a variable. A constant is computed at once.
fn declare(
    builder: &mut Builder,
    specialized: &FxHashMap<Id, u64>,
    instruction: &Instruction,
    at: InstructionNumber,
) -> Lowered {
    let Some(id) = instruction.id else { return Ok(()) };
    if instruction.op == Op::ExtInstImport {
        builder.imports.insert(id, instruction.first_text());
    }
    if instruction.ty.is_none() {
        return types::declare(builder, id, instruction);
    }
    let words: SmallVec<[u32; 8]> = instruction.operand_words().collect();
    let ids: SmallVec<[u32; 8]> = instruction.used_ids().collect();
    let (op, words) = match (instruction.op, words.as_slice()) {
        (Op::SpecConstantOp, [op, words @ ..]) => (Op::from_u32(*op).or_invalid()?, words),
        (op, words) => (op, words),
    };
    instructions::lower(op, &mut Operation { builder, id: Some(id), words, at, is_relaxed: false }, &ids)?;
    if let Some(&bits) = specialized.get(&id) {
        let register = builder.register(id, at)?;
        builder.emit_fill(&register, Value::known(bits));
    }
    for action in builder.actions.drain(..) {
        action(&mut builder.processor);
    }
    Ok(())
}
