//! Moves the code of a function to its only call.

use spirv::Op;

use super::functions::calls;
use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::Instruction;

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let only_calls = module.functions.iter().filter(|callee| !callee.blocks.is_empty()).filter_map(|callee| {
        let mut all = calls(module, callee);
        all.next().filter(|(at, _)| all.next().is_none() && !callee.range.contains(at))
    });
    only_calls.map(|(at, _)| INLINE.at(at)).collect()
}

/// The callee's last return leads on to the code after the call. An early one returns from the caller, which keeps
/// the control flow structured at the price of its meaning.
static INLINE: Move = Move::new("inline", 0.75, Risk::Asks, |draft, site| {
    let module = draft.base;
    let call = &module[site.at];
    let (caller, callee) = (module.function_at(site.at)?, module.function(call.word(0))?);
    for (index, at) in module.parameters(callee).enumerate() {
        draft.replace_uses(module[at].id?, call.word(index + 1));
    }
    let is_last = |index: &&usize| callee.blocks[**index].root == Some(0) && callee.blocks[**index].parent.is_none();
    let exit = callee.blocks[*callee.order.iter().rfind(is_last)?].terminator?;
    // Without new blocks, a call in a loop header can be inlined too.
    let is_straight = callee.blocks.len() == 1 && matches!(module[exit].op, Op::Return | Op::ReturnValue);
    let (entry, after) = (callee.blocks[0].label, draft.new.fresh_id());

    let mut code = Vec::from_iter((!is_straight).then(|| Instruction::branch(entry)));
    for at in callee.blocks.iter().flat_map(|block| block.range.clone()) {
        let instruction = &module[at];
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
        code.push(Instruction::new(Op::Label, None, Some(after), []));
        draft.join(entry);
        draft.join(after);
    }
    if module[exit].op == Op::ReturnValue {
        draft.replace_uses(call.id?, module[exit].word(0));
    }
    code.into_iter().for_each(|instruction| draft.insert_before(site.at, instruction));
    draft.delete(site.at);
    draft.delete_all(callee.range.clone());
    Some(())
});
