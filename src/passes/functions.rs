//! Whole functions and their signatures.

use spirv::Op;

use crate::analysis::{Analysis, Function};
use crate::edit::{Draft, Edit, Move, Risk, Rules, Tidying};
use crate::module::grammar::Mask;
use crate::module::view::{OpFunction, OpFunctionCall};
use crate::module::{Instruction, InstructionRange, Module, id, mask};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for function in &module.functions {
        let at = function.range.start;
        let call_count = module.calls(function).count();
        // With one call, deleting that call does the same.
        if call_count > 1 {
            edits.push(DELETE_FUNCTION.at(at));
        }
        if function.blocks.len() > 1 || function.blocks.iter().any(|block| module.body(block).count() > 1) {
            edits.push(EMPTY.at(at).chance(if call_count > 0 { 0.1 } else { 0.02 }));
        }
        if is_callback(module, function) {
            continue;
        }
        edits.extend(DROP_PARAMETERS.on_parts(at, module.parameters(function).count()));
        if module[at].ty.is_some_and(|ty| module.op_of(ty) != Op::TypeVoid) {
            edits.push(DROP_RESULT.at(at));
        }
    }
    edits
}

/// Whether an instruction other than a call names the function, and so demands its signature.
fn is_callback(module: &Analysis, function: &Function) -> bool {
    let only_describes = |user: &Instruction| user.op == Op::EntryPoint || module.is_record(user);
    let calls_it = |user| OpFunctionCall::of(user).is_some_and(|call| call.callee == function.id);
    module.users(function.id).any(|(_, user)| !calls_it(user) && !only_describes(user))
}

/// Changes the function but not its calls. A dropped parameter gives way to the argument of `call`, if that is
/// global, or else to a stand-in.
fn change_signature(
    draft: &mut Draft,
    function: &Function,
    call: Option<&Instruction>,
    drops_parameter: impl Fn(usize) -> bool,
    drops_result: bool,
) -> Option<()> {
    let module = draft.base;
    let declaration = &module[function.range.start];
    let arguments = call.and_then(OpFunctionCall::of).map_or(&[][..], |call| call.arguments);
    let result = if drops_result { draft.new.ty(Op::TypeVoid, []) } else { declaration.ty? };
    let mut signature = vec![id(result)];
    for (number, at) in module.parameters(function).enumerate() {
        let parameter = module[at].typed_id()?;
        if !drops_parameter(number) {
            signature.push(id(parameter.ty));
            continue;
        }
        if let Some(argument) = arguments.get(number).map(|argument| argument.word)
            && module.type_of(argument) == Some(parameter.ty)
            && !module.is_local(argument)
        {
            draft.replace_uses(parameter.id, argument);
        }
        draft.delete(at);
    }
    let control = mask(Mask::Plain, OpFunction::of(declaration)?.control);
    let operands = [control, id(draft.new.ty(Op::TypeFunction, signature))];
    draft.replace(function.range.start, Instruction::value(Op::Function, result, function.id, operands));
    if drops_result {
        for (at, _) in module.instructions_in(function.range).filter(|(_, each)| each.op == Op::ReturnValue) {
            draft.replace(at, Instruction::statement(Op::Return, []));
        }
    }
    Some(())
}

/// The module with functions that do nothing, and with only those declarations that the rules hold on to.
pub fn emptied(module: &Analysis, rules: &Rules) -> Module {
    let mut draft = Draft::new(module, rules);
    for function in &module.functions {
        if function.blocks.first().is_some_and(|entry| !rules.is_frozen(&module[entry.range.start])) {
            empty(&mut draft, function);
        }
    }
    draft.commit();
    draft.finish(Tidying::Thorough)
}

/// Leaves a function nothing but a return.
fn empty(draft: &mut Draft, function: &Function) -> Option<()> {
    let (first, last) = (function.blocks.first()?, function.blocks.last()?);
    draft.delete_all(InstructionRange::new(first.range.start.next(), last.range.end));
    draft.insert_before(last.range.end, Instruction::statement(Op::Return, []));
    Some(())
}

static DELETE_FUNCTION: Move = Move::new("delete a function", 0.1, Risk::Safe, |draft, site| {
    draft.delete_all(draft.base.function_at(site.at)?.range);
    Some(())
});

static EMPTY: Move =
    Move::new("empty a function", 0.1, Risk::Safe, |draft, site| empty(draft, draft.base.function_at(site.at)?));

static DROP_PARAMETERS: Move = Move::new("drop parameters", 0.8, Risk::Safe, |draft, site| {
    let module = draft.base;
    let function = module.function_at(site.at)?;
    let chosen = site.part()?.range(module.parameters(function).count());
    for (at, call) in module.calls(function) {
        draft.replace(at, call.without_items(OpFunctionCall::ARGUMENTS, 1, chosen.clone()));
    }
    let first_call = module.calls(function).next().map(|(_, call)| call);
    change_signature(draft, function, first_call, |number| chosen.contains(&number), false)
});

static DROP_RESULT: Move = Move::new("drop a result", 0.7, Risk::Safe, |draft, site| {
    let module = draft.base;
    let function = module.function_at(site.at)?;
    let void = draft.new.ty(Op::TypeVoid, []);
    for (at, call) in module.calls(function) {
        // Under a new id, so that the users of the old one get a stand-in.
        let result = draft.new.fresh_id();
        draft.replace(at, Instruction::value(Op::FunctionCall, void, result, call.operands.clone()));
    }
    change_signature(draft, function, None, |_| false, true)
});
