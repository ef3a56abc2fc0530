//! Values that change their type, with all the users that have to follow.

use rustc_hash::FxHashSet;
use spirv::{Op, StorageClass};

use super::entry_points::add_to_interface;
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::view::OpStore;
use crate::module::{Id, Instruction, InstructionIndex, TypedId, grammar};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, instruction) in module.body_instructions() {
        if instruction.id.is_some_and(|id| module.is_used(id)) && converted_value(module, instruction).is_some() {
            edits.push(DROP_CONVERSION.at(at));
        }
    }
    for (at, filler) in module.global_instructions().filter(|(_, each)| matches!(each.op, Op::Undef | Op::ConstantNull))
    {
        let Some(TypedId { id, ty }) = filler.typed_id() else { continue };
        let Some((_, user)) = module.users(id).next() else { continue };
        // Only the loss of its type saves anything.
        if module.width(ty).is_none() || module.users(ty).nth(1).is_some() {
            continue;
        }
        let others = [module.element_type(ty, None), user.ty].into_iter().flatten();
        let numbers = others.filter(|other| module.width(*other).is_some()).filter_map(|other| module.index_of(other));
        edits.extend(numbers.map(|other| OTHER_TYPE.at(at).other(other)));
    }
    edits
}

/// The operand, if the instruction only gives it another type or takes components from it.
fn converted_value(module: &Analysis, instruction: &Instruction) -> Option<TypedId> {
    let (ty, source) = (instruction.ty?, module.definition(instruction.used_ids().next()?)?.typed_id()?);
    let converts = match instruction.op {
        Op::Bitcast | Op::CopyLogical => true,
        Op::CompositeExtract | Op::VectorShuffle => module.op_of(source.ty) == Op::TypeVector,
        Op::Load => false,
        op if instruction.operands.len() == 1 => {
            grammar::name(op).contains("Convert") || (module.is_pointer(ty) && module.is_pointer(source.ty))
        }
        _ => false,
    };
    (converts && source.ty != ty).then_some(source)
}

static DROP_CONVERSION: Move = Move::new("drop a conversion", 0.3, Risk::Guess, |draft, site| {
    let module = draft.base;
    let (old, source) = (module[site.at].typed_id()?, converted_value(module, &module[site.at])?);
    // Whatever is computed from it in the same type changes along.
    let mut retyped = FxHashSet::from_iter([old.id]);
    let mut pending = vec![old.id];
    let mut users = Vec::new();
    while let Some(value) = pending.pop() {
        for (at, user) in module.users(value) {
            users.push(at);
            if let Some(result) = user.typed_id()
                && result.ty == old.ty
                && retyped.insert(result.id)
            {
                pending.push(result.id);
            }
        }
    }
    users.sort_unstable();
    users.dedup();
    for at in users {
        let mut user = module[at].clone();
        if user.ty == Some(old.ty) {
            user.ty = Some(source.ty);
        }
        for operand in module[at].id_operands() {
            if module.type_of(operand.id) == Some(old.ty) && !retyped.contains(&operand.id) {
                let is_phi = user.op == Op::Phi;
                user.operands[operand.position].word = if is_phi { draft.new.zero(source.ty) } else { source.id };
            }
        }
        if let Some(store) = OpStore::of(&user).filter(|store| retyped.contains(&store.object)) {
            user.operands[OpStore::POINTER].word = variable_like(draft, store.pointer, source.ty, at)?;
            draft.release(store.pointer);
        }
        draft.replace(at, user);
    }
    draft.bypass(site.at, source.id)
});

/// A new variable of type `ty` for the store at `at`, which others see if they saw what `pointer` points to.
fn variable_like(draft: &mut Draft, pointer: Id, ty: Id, at: InstructionIndex) -> Option<Id> {
    if draft.base.is_scratch(pointer) {
        let pointer = draft.new.pointer(StorageClass::Function, ty);
        return Some(draft.new.local_variable(draft.base.function_at(at)?.id, pointer));
    }
    let class = draft.base.storage_class(pointer).filter(|class| *class == StorageClass::CrossWorkgroup);
    let variable = draft.new.variable(class.unwrap_or(StorageClass::Output), ty);
    if class.is_none() {
        add_to_interface(draft, variable, StorageClass::Output)?;
    }
    Some(variable)
}

/// Few valid modules allow this. Where the failure is the validator's own error, that error often comes first.
static OTHER_TYPE: Move = Move::new("give a stand-in another type", 0.6, Risk::Asks, |draft, site| {
    draft.replace(site.at, Instruction { ty: draft.base[site.other].id, ..draft.base[site.at].clone() });
    Some(())
});
