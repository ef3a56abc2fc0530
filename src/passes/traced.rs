//! Bold cuts for a module that the evaluator runs. Without the evaluator none of them applies.

use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use super::constructs::back_edge;
use super::structs::set_number;
use crate::analysis::{Analysis, FunctionBlock};
use crate::edit::{Edit, Move, Risk};
use crate::module::view::{OpDecorate, OpExecutionMode};
use crate::module::{Instruction, InstructionIndex, id};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    if module.global_instructions().any(|(_, global)| is_local_size(global)) {
        edits.push(ONE_INVOCATION.everywhere());
    }
    if module.blocks().any(|each| each.block.successors.len() > 1) {
        edits.push(NEVER_RAN.everywhere());
    }
    edits
}

fn is_local_size(instruction: &Instruction) -> bool {
    let sizes = [ExecutionMode::LocalSize as u32, ExecutionMode::LocalSizeId as u32];
    OpExecutionMode::of(instruction).is_some_and(|mode| sizes.contains(&mode.mode))
}

/// The constant that overrides the execution mode.
fn workgroup_size(module: &Analysis) -> Option<InstructionIndex> {
    let mut decorations = module.global_instructions().filter_map(|(_, global)| OpDecorate::of(global));
    let size = decorations
        .find(|found| found.is(Decoration::BuiltIn) && found.value == Some(BuiltIn::WorkgroupSize as u32))?;
    module.index_of(size.target).filter(|at| module[*at].is_composite())
}

/// With several invocations, most edits to an index or a barrier make a data race.
static ONE_INVOCATION: Move = Move::new("run one invocation", 0.6, Risk::Asks, |draft, _| {
    let module = draft.base;
    draft.rules().trace(module)?;
    for (at, mode) in module.global_instructions().filter(|(_, global)| is_local_size(global)) {
        for position in OpExecutionMode::VALUES..mode.operands.len() {
            set_number(draft, at, position, 1)?;
        }
    }
    if let Some(at) = workgroup_size(module) {
        let one = draft.new.integer(module.element_type(module[at].ty?, None)?, 1);
        draft.replace(at, module[at].redefined(Op::ConstantComposite, [id(one); 3]));
    }
    Some(())
});

static NEVER_RAN: Move = Move::new("drop what never ran", 0.6, Risk::Asks, |draft, _| {
    let module = draft.base;
    let trace = draft.rules().trace(module)?;
    for FunctionBlock { function, block } in module.blocks().filter(|each| each.block.successors.len() > 1) {
        let mut taken = function.successors(block).filter(|next| trace.blocks.contains(&next.label));
        if let (Some(only), None) = (taken.next(), taken.next())
            && trace.blocks.contains(&block.label)
            && back_edge(function, block).is_none_or(|header| header.index == only.index)
        {
            if block.is_loop_header() && block.merge != Some(only.index) {
                draft.replace(block.terminator?, Instruction::branch(only.label));
            } else {
                draft.end_block(block, Instruction::branch(only.label))?;
            }
        }
    }
    Some(())
});
