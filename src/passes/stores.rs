//! Shorter ways from a value to its load, or to an output.

use spirv::{Capability, Op, StorageClass};

use super::common::MERGE;
use super::entry_points::add_to_interface;
use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::view::{OpLoad, OpStore};
use crate::module::{Id, Instruction, InstructionIndex, id};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    let has_outputs = module.has_capability(Capability::Shader);
    for (at, instruction) in module.body_instructions() {
        if let Some(load) = OpLoad::of(instruction) {
            let source = stored_value(module, load.pointer, at).and_then(|value| module.index_of(value));
            edits.extend(source.map(|source| FORWARD.at(at).other(source)));
        } else if let Some(OpStore { pointer, object }) = OpStore::of(instruction)
            && has_outputs
        {
            let output = |value: Id| {
                let is_plain = module.is_plain_number(module.type_of(value)?);
                is_plain.then_some(OUTPUT.at(at).other(module.index_of(value)?))
            };
            if module.storage_class(pointer) != Some(StorageClass::Output) || module.origin(pointer) != pointer {
                edits.extend(output(object));
            }
            let operands = module.definition(object).into_iter().flat_map(Instruction::used_ids);
            let earlier = operands.filter(|id| module.is_local(*id)).take(2);
            edits.extend(earlier.filter_map(output).map(|edit| edit.chance(0.2)));
        }
    }
    edits
}

/// What the nearest store on every path to `at` put there, or else the initializer.
fn stored_value(module: &Analysis, pointer: Id, at: InstructionIndex) -> Option<Id> {
    let function = module.function_at(at)?;
    match module.stores_before(pointer, at).find(|store| function.comes_before(*store, at)) {
        Some(store) => Some(OpStore::of(&module[store])?.object),
        None => module.initializer(pointer),
    }
}

/// The stores go too when this was the last use of what they wrote.
static FORWARD: Move = Move::new("forward a store", 0.75, Risk::Safe, |draft, site| {
    let module = draft.base;
    let pointer = OpLoad::of(&module[site.at])?.pointer;
    let others = || module.users(pointer).filter(|(at, _)| *at != site.at);
    let is_last_read = others().all(|(_, user)| OpStore::of(user).is_some_and(|store| store.pointer == pointer));
    if is_last_read && module.is_scratch(pointer) && module.origin(pointer) == pointer {
        others().for_each(|(at, _)| draft.delete(at));
    }
    draft.release(pointer);
    MERGE(draft, site)
});

/// The smallest way to keep a value alive.
static OUTPUT: Move = Move::new("store to a new output", 0.8, Risk::Asks, |draft, site| {
    let module = draft.base;
    let (store, value) = (OpStore::of(&module[site.at])?, module[site.other].typed_id()?);
    let output = draft.new.variable(StorageClass::Output, value.ty);
    add_to_interface(draft, output, StorageClass::Output)?;
    draft.replace(site.at, Instruction::statement(Op::Store, [id(output), id(value.id)]));
    draft.release(store.pointer);
    if value.id != store.object {
        draft.release(store.object);
    }
    Some(())
});
