//! Moves the code of a function to its only call.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::Instruction;
use crate::module::view::{OpFunctionCall, OpReturnValue};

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

/// The callee's last return leads on to the code after the call. An early one returns from the caller, which keeps
/// the control flow structured at the price of its meaning.
static INLINE: Move = Move::new("inline", 0.75, Risk::Asks, |draft, site| {
    let module = draft.base;
    let call = &module[site.at];
    let (caller, callee) = (module.function_at(site.at)?, module.callee(call)?);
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
        draft.insert_before(site.at, instruction);
    }
    draft.delete(site.at);
    draft.delete_all(callee.range);
    Some(())
});
