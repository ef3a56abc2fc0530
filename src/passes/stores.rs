//! Shorter ways from a value to its load, or to an output.

use spirv::{Op, StorageClass};

use super::MERGE;
use super::entry_points::add_to_interface;
use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::{Instruction, id};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    let has_outputs = module.has_capability(spirv::Capability::Shader);
    for (at, instruction) in module.body_instructions() {
        let (pointer, stored) = (instruction.word(0), instruction.word(1));
        if instruction.op == Op::Load {
            let dominates =
                |store: &usize| module.function_at(at).is_some_and(|function| function.comes_before(*store, at));
            let value = module.stores_before(pointer, at).find(dominates).map(|store| module[store].word(1));
            let initializer =
                || module.definition(pointer).filter(|v| v.op == Op::Variable).map(|variable| variable.word(1));
            let source = value.or_else(initializer).and_then(|value| module.index_of(value));
            edits.extend(source.map(|source| FORWARD.at(at).other(source)));
        } else if instruction.op == Op::Store && has_outputs {
            let is_direct =
                module.storage_class(pointer) == Some(StorageClass::Output) && module.origin(pointer) == pointer;
            let operands = module.definition(stored).into_iter().flat_map(Instruction::ids).map(|(_, id)| id);
            let earlier = operands.filter(|id| module.is_local(*id)).take(2).map(|id| (id, 0.2));
            for (value, chance) in (!is_direct).then_some((stored, 0.8)).into_iter().chain(earlier) {
                let fits = module.type_of(value).is_some_and(|ty| module.is_plain_number(ty));
                edits.extend(
                    module.index_of(value).filter(|_| fits).map(|value| OUTPUT.at(at).other(value).chance(chance)),
                );
            }
        }
    }
    edits
}

/// The stores go too when this was the last use of what they wrote.
static FORWARD: Move = Move::new("forward a store", 0.75, Risk::Safe, |draft, site| {
    let module = draft.base;
    let pointer = module[site.at].word(0);
    let is_store = |user: &Instruction| user.op == Op::Store && user.word(0) == pointer;
    let is_last_read = module.users(pointer).all(|(at, user)| at == site.at || is_store(user));
    if is_last_read && module.is_scratch(pointer) && module.origin(pointer) == pointer {
        module.users(pointer).filter(|(_, user)| is_store(user)).for_each(|(at, _)| draft.delete(at));
    }
    draft.release(pointer);
    MERGE(draft, site)
});

/// The smallest way to keep a value alive.
static OUTPUT: Move = Move::new("store to a new output", 0.8, Risk::Asks, |draft, site| {
    let module = draft.base;
    let (store, (value, ty)) = (&module[site.at], module[site.other].result()?);
    let output = draft.new.variable(StorageClass::Output, ty);
    add_to_interface(draft, output, StorageClass::Output)?;
    draft.replace(site.at, Instruction::statement(Op::Store, [id(output), id(value)]));
    draft.release(store.word(0));
    if value != store.word(1) {
        draft.release(store.word(1));
    }
    Some(())
});
