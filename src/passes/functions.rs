//! Whole functions and their signatures.

use spirv::Op;

use super::{part, part_chance, parts};
use crate::analysis::{Analysis, Function};
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::{Instruction, id};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for function in &module.functions {
        let at = function.range.start;
        let call_count = calls(module, function).count();
        // With one call, deleting that call does the same.
        edits.extend((call_count > 1).then(|| DELETE_FUNCTION.at(at)));
        let is_large = function.blocks.len() > 1 || function.blocks.iter().any(|block| module.body(block).count() > 1);
        edits.extend(is_large.then(|| EMPTY.at(at).chance(if call_count > 0 { 0.1 } else { 0.02 })));
        let count = module.parameters(function).count();
        edits.extend(parts(count).map(|number| DROP_PARAMETERS.at(at).number(number).chance(part_chance(number, 0.8))));
        edits.extend(module[at].ty.filter(|ty| module.op_of(*ty) != Op::TypeVoid).map(|_| DROP_RESULT.at(at)));
    }
    edits
}

pub fn calls<'a>(module: &'a Analysis, function: &'a Function) -> impl Iterator<Item = (usize, &'a Instruction)> {
    module.users(function.id).filter(|(_, user)| user.op == Op::FunctionCall && user.word(0) == function.id)
}

/// Changes the function but not its calls. A dropped parameter gives way to the argument of `call`, if that is
/// global, or else to a stand-in.
pub fn change_signature(
    draft: &mut Draft,
    function: &Function,
    call: &Instruction,
    drops_parameter: impl Fn(usize) -> bool,
    drops_result: bool,
) -> Option<()> {
    let module = draft.base;
    let declaration = &module[function.range.start];
    let result = if drops_result { draft.new.ty(Op::TypeVoid, []) } else { declaration.ty? };
    let mut signature = vec![id(result)];
    for (index, at) in module.parameters(function).enumerate() {
        let (parameter, ty) = module[at].result()?;
        let argument = call.word(index + 1);
        if !drops_parameter(index) {
            signature.push(id(ty));
        } else if module.type_of(argument) == Some(ty) && !module.is_local(argument) {
            draft.replace_uses(parameter, argument);
            draft.delete(at);
        } else {
            draft.delete(at);
        }
    }
    let signature = draft.new.ty(Op::TypeFunction, signature);
    let operands = [*declaration.operands.first()?, id(signature)];
    draft.replace(function.range.start, Instruction::value(Op::Function, result, function.id, operands));
    for at in function.range.clone().filter(|at| drops_result && module[*at].op == Op::ReturnValue) {
        draft.replace(at, Instruction::statement(Op::Return, []));
    }
    Some(())
}

static DELETE_FUNCTION: Move = Move::new("delete a function", 0.1, Risk::Safe, |draft, site| {
    draft.delete_all(draft.base.function_at(site.at)?.range.clone());
    Some(())
});

static EMPTY: Move = Move::new("empty a function", 0.1, Risk::Safe, |draft, site| {
    let function = draft.base.function_at(site.at)?;
    let (first, last) = (function.blocks.first()?, function.blocks.last()?);
    draft.delete_all(first.range.start + 1..last.range.end);
    draft.insert_before(last.range.end, Instruction::statement(Op::Return, []));
    Some(())
});

static DROP_PARAMETERS: Move = Move::new("drop parameters", 0.8, Risk::Safe, |draft, site| {
    let module = draft.base;
    let function = module.function_at(site.at)?;
    let chosen = part(module.parameters(function).count(), site.number);
    for (at, call) in calls(module, function) {
        draft.replace(at, call.without(|position| position > 0 && chosen.contains(&(position - 1))));
    }
    let no_call = Instruction::statement(Op::Nop, []);
    let call = calls(module, function).next().map_or(&no_call, |(_, call)| call);
    change_signature(draft, function, call, |index| chosen.contains(&index), false)
});

static DROP_RESULT: Move = Move::new("drop a result", 0.7, Risk::Safe, |draft, site| {
    let module = draft.base;
    let function = module.function_at(site.at)?;
    let void = draft.new.ty(Op::TypeVoid, []);
    for (at, call) in calls(module, function) {
        // Under a new id, so that the users of the old one get a stand-in.
        let result = draft.new.fresh_id();
        draft.replace(at, Instruction::value(Op::FunctionCall, void, result, call.operands.clone()));
    }
    change_signature(draft, function, &module[site.at], |_| false, true)
});
