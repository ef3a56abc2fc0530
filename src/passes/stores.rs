//! Shorter ways from a value to its load, or to an output.

use spirv::{Decoration, ExecutionModel, Op, StorageClass};

use super::MERGE;
use super::entry_points::{can_become_vertex, make_vertex};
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

/// The smallest way to keep a value alive. A stage with no plain outputs becomes a vertex shader.
static OUTPUT: Move = Move::new("store to a new output", 0.8, Risk::Asks, |draft, site| {
    let module = draft.base;
    let (store, (value, ty)) = (&module[site.at], module[site.other].result()?);
    let (entry_at, entry) = module.globals_of(Op::EntryPoint).next()?;
    if can_become_vertex(entry) && entry.word(0) != ExecutionModel::Fragment as u32 {
        make_vertex(draft, entry_at);
    }
    // Two such edits would pick the same location, so each claims the entry point.
    draft.set_operand(entry_at, 1, entry.word(1));
    let output = draft.new.variable(StorageClass::Output, ty);
    draft.new.decorate(output, Decoration::Location, Some(free_location(module, site.at)));
    draft.replace(site.at, Instruction::statement(Op::Store, [id(output), id(value)]));
    draft.release(store.word(0));
    if value != store.word(1) {
        draft.release(store.word(1));
    }
    Some(())
});

fn free_location(module: &Analysis, store: usize) -> u32 {
    /// Room for a matrix or a short array.
    const SPAN: u32 = 4;
    let old = module.origin(module[store].word(0));
    let stays = |variable| variable != old || module.users(old).nth(1).is_some();
    let locations = module.globals_of(Op::Decorate).map(|(_, each)| each).filter(|each| {
        let is_output = module.storage_class(each.word(0)) == Some(StorageClass::Output);
        each.decoration() == Some(Decoration::Location as u32) && is_output && stays(each.word(0))
    });
    locations.map(|each| each.word(2).saturating_add(SPAN)).max().unwrap_or(0)
}
