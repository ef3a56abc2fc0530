//! Shorter ways from a value to its load.

use spirv::Op;

use super::pass::MERGE;
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::view::{OpAccessChain, OpLoad, OpStore};
use crate::module::{Id, InstructionIndex, Operand, id, literal};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, instruction) in module.body_instructions() {
        if let Some(load) = OpLoad::of(instruction) {
            let source = stored_value(module, load.pointer, at).and_then(|value| module.index_of(value));
            if let Some(source) = source {
                edits.push(FORWARD.at(at).other(source));
            } else if let Some(whole) = stored_whole(module, load.pointer, at) {
                edits.push(EXTRACT.at(at).other(whole));
            } else if let Some(store) = store_to_part(module, load.pointer, at) {
                edits.push(INSERT.at(at).other(store));
            }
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

/// The indices of an access chain as literals, if they are all constant.
fn fixed_path(module: &Analysis, pointer: Id) -> Option<Vec<Operand>> {
    let chain = OpAccessChain::of(module.definition(pointer)?).filter(|chain| !chain.indices.is_empty())?;
    chain.indices.iter().map(|index| module.integer(index.word).map(literal)).collect()
}

/// The composite that was stored where `pointer` points to a part that can be extracted.
fn stored_whole(module: &Analysis, pointer: Id, at: InstructionIndex) -> Option<InstructionIndex> {
    let chain = OpAccessChain::of(module.definition(pointer)?)?;
    let whole = stored_value(module, chain.base, at)?;
    let is_component = chain.indices.len() == 1 && module.op_of(module.type_of(whole)?) == Op::TypeVector;
    if is_component || fixed_path(module, pointer).is_some() { module.index_of(whole) } else { None }
}

/// A store on every path to `at` that sets a part of what `pointer` points to.
fn store_to_part(module: &Analysis, pointer: Id, at: InstructionIndex) -> Option<InstructionIndex> {
    /// A variable with more users than this is far from losing them all.
    const FEW: usize = 4;
    let function = module.function_at(at)?;
    let parts = module
        .users(pointer)
        .take(FEW)
        .filter_map(|(_, user)| user.id)
        .filter(|part| fixed_path(module, *part).is_some());
    parts.flat_map(|part| module.stores_before(part, at)).find(|store| function.comes_before(*store, at))
}

/// Deletes the stores to a variable if the instruction at `reader` is all that reads it.
fn drop_unread_stores(draft: &mut Draft, variable: Id, reader: InstructionIndex) {
    let module = draft.base;
    let others = || module.users(variable).filter(|(at, _)| *at != reader);
    let is_last_read = others().all(|(_, user)| OpStore::of(user).is_some_and(|store| store.pointer == variable));
    if is_last_read && module.is_scratch(variable) && module.origin(variable) == variable {
        others().for_each(|(at, _)| draft.delete(at));
    }
}

static FORWARD: Move = Move::new("forward a store", 0.75, Risk::Safe, |draft, site| {
    let pointer = OpLoad::of(&draft.base[site.at])?.pointer;
    drop_unread_stores(draft, pointer, site.at);
    draft.release(pointer);
    MERGE(draft, site)
});

static EXTRACT: Move = Move::new("extract instead of loading", 0.5, Risk::Asks, |draft, site| {
    let module = draft.base;
    let pointer = OpLoad::of(&module[site.at])?.pointer;
    let (chain, whole) = (OpAccessChain::of(module.definition(pointer)?)?, id(module[site.other].id?));
    let extract = match fixed_path(module, pointer) {
        Some(path) => module[site.at].redefined(Op::CompositeExtract, [whole].into_iter().chain(path)),
        None => module[site.at].redefined(Op::VectorExtractDynamic, [whole, id(chain.indices.first()?.word)]),
    };
    draft.replace(site.at, extract);
    if module.users(pointer).nth(1).is_none() {
        drop_unread_stores(draft, chain.base, module.index_of(pointer)?);
    }
    draft.release(pointer);
    Some(())
});

static INSERT: Move = Move::new("insert instead of loading", 0.45, Risk::Asks, |draft, site| {
    let module = draft.base;
    let (load, store) = (&module[site.at], OpStore::of(&module[site.other])?);
    let rest = draft.new.global(Op::ConstantNull, load.ty, []);
    let operands = [id(store.object), id(rest)].into_iter().chain(fixed_path(module, store.pointer)?);
    draft.replace(site.at, load.redefined(Op::CompositeInsert, operands));
    draft.delete(site.other);
    draft.release(store.pointer);
    Some(())
});
