//! What has to stay with a unit so that a cut has no undefined behaviour.
//!
//! A cut that the evaluator refuses counts as one that lost the failure. Without these, every loop's step and every
//! variable's first store would cost a bisection, and would then seem to be needed.

use rustc_hash::FxHashSet;
use spirv::Op;

use crate::analysis::{Analysis, FunctionBlock};
use crate::module::view::OpLoad;
use crate::module::{Id, InstructionIndex, InstructionRange};

pub fn needed_to_be_defined(module: &Analysis, at: InstructionIndex) -> Vec<InstructionIndex> {
    match module[at].op {
        Op::LoopMerge => what_ends_loop(module, at).unwrap_or_default(),
        // A callee may read what its arguments point to.
        Op::Load | Op::FunctionCall => module[at].used_ids().filter_map(|id| store_that_sets(module, id, at)).collect(),
        _ => Vec::new(),
    }
}

/// The nearest store on every path to `reader` that sets all of what `pointer` points to, if nobody outside does.
fn store_that_sets(module: &Analysis, pointer: Id, reader: InstructionIndex) -> Option<InstructionIndex> {
    let function = module.function_at(reader).filter(|_| module.is_scratch(pointer))?;
    let mut stores = module.derivation(pointer).flat_map(|whole| module.stores_before(whole, reader));
    stores.find(|store| function.comes_before(*store, reader))
}

/// The loop's tests at its top and bottom, and all inside the loop that they are computed from.
fn what_ends_loop(module: &Analysis, declaration: InstructionIndex) -> Option<Vec<InstructionIndex>> {
    let FunctionBlock { function, block: header } = module.block_at(declaration)?;
    let merge = function.merge_block(header)?;
    let inside = InstructionRange::new(header.range.start, merge.range.start);
    let near = [header].into_iter().chain(function.successors(header)).chain(function.predecessors(header));
    let mut pending: Vec<InstructionIndex> =
        near.filter(|block| block.successors.contains(&merge.index)).filter_map(|block| block.terminator).collect();
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some(at) = pending.pop() {
        if !inside.contains(at) || !seen.insert(at) {
            continue;
        }
        found.push(at);
        let values = module[at].used_ids().filter(|id| module.type_of(*id).is_some());
        pending.extend(values.filter_map(|id| module.index_of(id)));
        if let Some(load) = OpLoad::of(&module[at]) {
            pending.extend(module.stores_before(load.pointer, inside.end));
        }
    }
    Some(found)
}
