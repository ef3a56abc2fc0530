//! Moves the code of a function to its only call.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::view::{OpFunctionCall, OpReturnValue};
use crate::module::{Instruction, InstructionIndex, id};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for callee in module.functions.iter().filter(|callee| !callee.blocks.is_empty()) {
        let mut calls = module.calls(callee).map(|(at, _)| at);
        if let (Some(only), None) = (calls.next(), calls.next())
            && !callee.range.contains(only)
        {
            edits.push(INLINE.at(only));
        }
    }
    edits
}

/// A function that the failure needs but nothing calls still costs its frame, and often a signature.
pub fn uncalled(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    let Some(entry) = module.entry_points().next().and_then(|(_, entry)| module.function(entry.function)) else {
        return edits;
    };
    for function in module.functions.iter().filter(|function| !module.is_used(function.id)) {
        edits.push(ABSORB.at(function.range.start).other(entry.range.start));
    }
    edits
}

static INLINE: Move = Move::new("inline", 0.75, Risk::Asks, |draft, site| inline(draft, site.at));

static ABSORB: Move = Move::new("inline an uncalled function", 0.5, Risk::Asks, |draft, site| {
    let module = draft.base;
    let (callee, caller) = (module.function_at(site.at)?, module.function_at(site.other)?);
    draft.plan(|plan| {
        plan.step(|draft| {
            let mut operands = vec![id(callee.id)];
            for parameter in module.parameters(callee) {
                operands.push(id(draft.new.stand_in(module[parameter].ty?, caller.id)?));
            }
            let call = Instruction::value(Op::FunctionCall, module[site.at].ty?, draft.new.fresh_id(), operands);
            draft.insert_before(module.after_phis(caller.blocks.first()?), call);
            Some(())
        })?;
        plan.step(|draft| {
            let (call, _) = draft.base.calls(draft.base.function(callee.id)?).next()?;
            inline(draft, call)
        })
    })
});

/// The callee's last return leads on to the code after the call. An early one returns from the caller, which keeps
/// the control flow structured at the price of its meaning.
fn inline(draft: &mut Draft, call_at: InstructionIndex) -> Option<()> {
    let module = draft.base;
    let call = &module[call_at];
    let (caller, callee) = (module.function_at(call_at)?, module.callee(call)?);
    for (at, argument) in module.parameters(callee).zip(OpFunctionCall::of(call)?.arguments) {
        draft.replace_uses(module[at].id?, argument.word);
    }
    let exit = callee.in_order().rfind(|block| !block.is_dead() && block.parent.is_none())?.terminator?;
    // Without new blocks, a call in a loop header can be inlined too.
    let is_straight = callee.blocks.len() == 1 && matches!(module[exit].op, Op::Return | Op::ReturnValue);
    let (entry, after) = (callee.blocks.first()?.label, draft.new.fresh_id());

    let mut code = if is_straight { Vec::new() } else { vec![Instruction::branch(entry)] };
    for (at, instruction) in callee.blocks.iter().flat_map(|block| module.instructions_in(block.range)) {
        match instruction.op {
            Op::Variable | Op::UntypedVariableKHR => {
                let moved = draft.new.fresh_id();
                draft.replace_uses(instruction.id?, moved);
                draft.new.adopt_variable(caller.id, Instruction { id: Some(moved), ..instruction.clone() });
            }
            Op::Label | Op::Return | Op::ReturnValue if is_straight => {}
            Op::Return | Op::ReturnValue | Op::Unreachable if at == exit => code.push(Instruction::branch(after)),
            Op::Return | Op::ReturnValue => code.push(Instruction::statement(Op::Return, [])),
            _ => code.push(instruction.clone()),
        }
    }
    if !is_straight {
        code.push(Instruction::label(after));
        draft.join(entry);
        draft.join(after);
    }
    if let Some(returned) = OpReturnValue::of(&module[exit]) {
        draft.replace_uses(call.id?, returned.value);
    }
    for instruction in code {
        draft.insert_before(call_at, instruction);
    }
    draft.delete(call_at);
    draft.delete_all(callee.range);
    Some(())
}
