//! Declarations and blocks that the input itself left unused.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};

pub fn all(module: &Analysis) -> Vec<Edit> {
    let declarations = orphans(module).next().map(|_| ALL_DECLARATIONS.everywhere());
    let blocks = module.blocks().find(|(_, _, block)| block.root != Some(0)).map(|_| ALL_BLOCKS.everywhere());
    declarations.into_iter().chain(blocks).collect()
}

pub fn single(module: &Analysis) -> Vec<Edit> {
    orphans(module).map(|at| ONE.at(at).removing()).collect()
}

/// The locals of an unused function are left out: they go with it.
fn orphans(module: &Analysis) -> impl Iterator<Item = usize> {
    let is_orphan = |id| module.orphans().contains(&id);
    let in_orphan =
        move |at| module.function_at(at).is_some_and(|function| function.range.start != at && is_orphan(function.id));
    module.instructions().filter(move |(at, each)| each.id.is_some_and(is_orphan) && !in_orphan(*at)).map(|(at, _)| at)
}

fn delete(draft: &mut Draft, at: usize) -> Option<()> {
    let module = draft.base;
    let range = if module[at].op == Op::Function { module.function_at(at)?.range.clone() } else { at..at + 1 };
    draft.delete_all(range);
    Some(())
}

static ALL_DECLARATIONS: Move = Move::new("drop all unused declarations", 0.92, Risk::Safe, |draft, _| {
    orphans(draft.base).try_for_each(|at| delete(draft, at))
});

static ALL_BLOCKS: Move = Move::new("drop all unreachable blocks", 0.85, Risk::Safe, |draft, _| {
    draft
        .base
        .blocks()
        .filter(|(_, _, block)| block.root != Some(0))
        .for_each(|(_, _, block)| draft.abandon(block.label));
    Some(())
});

static ONE: Move = Move::new("drop an unused declaration", 0.85, Risk::Safe, |draft, site| delete(draft, site.at));
