//! Fewer variables, and no copies between them.

use rustc_hash::FxHashMap;
use spirv::{Capability, Op, StorageClass};

use super::demote::{demote, redirect};
use super::entry_points::add_to_interface;
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::view::{OpLoad, OpStore};
use crate::module::{Id, InstructionIndex};

/// Each variable is paired with the first of its type. A private or local one with no such twin may also give way to
/// a global variable of another storage class.
pub fn merge(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut global_by_pointee: FxHashMap<Id, InstructionIndex> = FxHashMap::default();
    let entry_blocks = module.functions.iter().filter_map(|function| function.blocks.first());
    let scopes = [module.globals.clone()].into_iter().chain(entry_blocks.map(|entry| entry.range.iter().collect()));
    for scope in scopes {
        let mut first_of_type: FxHashMap<Id, InstructionIndex> = FxHashMap::default();
        for at in scope.into_iter().filter(|at| module[*at].is_variable()) {
            let Some(variable) = module[at].typed_id().filter(|variable| module.is_used(variable.id)) else { continue };
            let first = *first_of_type.entry(variable.ty).or_insert(at);
            if first != at {
                edits.push(MERGE_VARIABLES.at(at).other(first));
            } else if let Some(pointee) = module.pointee(variable.id) {
                if !module.is_scratch(variable.id) {
                    global_by_pointee.entry(pointee).or_insert(at);
                } else if let Some(global) = global_by_pointee.get(&pointee) {
                    edits.push(MERGE_VARIABLES.at(at).other(*global).chance(0.3));
                }
            }
        }
    }
    edits
}

/// A variable that is only loaded and stored whole is left to the forwarding of stores.
pub fn expose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, variable) in module.instructions().filter(|(_, each)| each.op == Op::Variable) {
        let Some(id) = variable.id else { continue };
        let is_indexed = || module.users(id).any(|(_, user)| user.derives_pointer());
        if !module.has_capability(Capability::Shader) || !module.is_scratch(id) || !is_indexed() {
            continue;
        }
        if !copies_out(module, id).is_empty() {
            edits.push(BECOME_OUTPUT.at(at));
        }
        let is_from_outside = |store: &InstructionIndex| {
            let load = OpStore::of(&module[*store]).and_then(|store| OpLoad::of(module.definition(store.object)?));
            load.is_some_and(|load| !module.is_scratch(load.pointer))
        };
        if stores_into(module, id).iter().any(is_from_outside) {
            edits.push(BECOME_INPUT.at(at));
        }
    }
    edits
}

/// The stores to the variable and to its parts.
fn stores_into(module: &Analysis, variable: Id) -> Vec<InstructionIndex> {
    let mut stores = Vec::new();
    for pointer in module.derived_pointers(variable) {
        let users = module.users(pointer);
        stores.extend(
            users.filter(|(_, user)| OpStore::of(user).is_some_and(|store| store.pointer == pointer)).map(|(at, _)| at),
        );
    }
    stores
}

/// The stores that put something loaded from the variable where others see it.
fn copies_out(module: &Analysis, variable: Id) -> Vec<InstructionIndex> {
    let users = module.derived_pointers(variable).into_iter().flat_map(|pointer| module.users(pointer));
    let loaded = users.filter(|(_, user)| user.op == Op::Load).filter_map(|(_, load)| load.id);
    let stores = loaded.flat_map(|value| module.users(value));
    stores
        .filter(|(_, user)| OpStore::of(user).is_some_and(|store| !module.is_scratch(store.pointer)))
        .map(|(at, _)| at)
        .collect()
}

static MERGE_VARIABLES: Move = Move::new("merge variables", 0.45, Risk::Asks, |draft, site| {
    let survivor = draft.base[site.other].id?;
    if draft.base[site.at].ty == draft.base[site.other].ty {
        return draft.bypass(site.at, survivor);
    }
    redirect(draft, site.at, survivor, draft.base.storage_class(survivor)?)
});

static BECOME_OUTPUT: Move = Move::new("index the output itself", 0.4, Risk::Asks, |draft, site| {
    let variable = draft.base[site.at].id?;
    take_place_of_copies(draft, variable, StorageClass::Output, copies_out(draft.base, variable))
});

static BECOME_INPUT: Move = Move::new("index the input itself", 0.3, Risk::Asks, |draft, site| {
    let variable = draft.base[site.at].id?;
    take_place_of_copies(draft, variable, StorageClass::Input, stores_into(draft.base, variable))
});

fn take_place_of_copies(
    draft: &mut Draft,
    variable: Id,
    class: StorageClass,
    copies: Vec<InstructionIndex>,
) -> Option<()> {
    draft.plan(|plan| {
        // This frees the location of the variable at the other end of the copies.
        plan.step(|draft| {
            for at in copies {
                draft.base[at].used_ids().for_each(|used| draft.release_sources(used));
                draft.delete(at);
            }
            Some(())
        })?;
        plan.step(|draft| {
            let exposed = demote(draft, draft.base.index_of(variable)?, Some(class))?;
            add_to_interface(draft, exposed, class)
        })
    })
}
