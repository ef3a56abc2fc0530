//! Declarations and blocks that the input itself left unused.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::InstructionIndex;

pub fn all(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    if orphans(module).next().is_some() {
        edits.push(ALL_DECLARATIONS.everywhere());
    }
    if module.blocks().any(|each| each.block.is_dead()) {
        edits.push(ALL_BLOCKS.everywhere());
    }
    edits
}

pub fn single(module: &Analysis) -> Vec<Edit> {
    orphans(module).map(|at| ONE.at(at).removing()).collect()
}

/// The locals of an unused function are left out: they go with it.
fn orphans(module: &Analysis) -> impl Iterator<Item = InstructionIndex> {
    let is_orphan = |id| module.orphans().contains(&id);
    let in_orphan =
        move |at| module.function_at(at).is_some_and(|function| function.range.start != at && is_orphan(function.id));
    module.instructions().filter(move |(at, each)| each.id.is_some_and(is_orphan) && !in_orphan(*at)).map(|(at, _)| at)
}

fn delete(draft: &mut Draft, at: InstructionIndex) -> Option<()> {
    if draft.base[at].op == Op::Function {
        draft.delete_all(draft.base.function_at(at)?.range);
    } else {
        draft.delete(at);
    }
    Some(())
}

static ALL_DECLARATIONS: Move = Move::new("drop all unused declarations", 0.92, Risk::Safe, |draft, _| {
    orphans(draft.base).try_for_each(|at| delete(draft, at))
});

static ALL_BLOCKS: Move = Move::new("drop all unreachable blocks", 0.85, Risk::Safe, |draft, _| {
    for dead in draft.base.blocks().filter(|each| each.block.is_dead()) {
        draft.abandon(dead.block.label);
    }
    Some(())
});

static ONE: Move = Move::new("drop an unused declaration", 0.85, Risk::Safe, |draft, site| delete(draft, site.at));
