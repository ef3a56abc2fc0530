//! The last touches, which make equal modules equal in every byte. Both have been the trigger of real bugs.

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::{ASSEMBLER, Id, Role};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    // An opaque word may or may not be an id, so nothing can be renumbered around it.
    let is_decoded = module.instructions().all(|(_, each)| !each.is_undecoded());
    let ids = is_decoded.then(|| [RENUMBER.everywhere(), LOWER_BOUND.everywhere()]);
    ids.into_iter().flatten().chain([GENERATOR.everywhere()]).collect()
}

/// Ids are given out in the order of their first mention. Id 0 stays, as it can only be a fault.
pub static RENUMBER: Move = Move::new("renumber", 0.93, Risk::Safe, |draft, _| {
    let mut numbers: FxHashMap<Id, Id> = FxHashMap::from_iter([(0, 0)]);
    let mut instructions = draft.base.module.instructions.clone();
    for instruction in &mut instructions {
        let operands = instruction.operands.iter_mut().filter(|operand| operand.role == Role::Id);
        for id in instruction.ty.iter_mut().chain(&mut instruction.id).chain(operands.map(|operand| &mut operand.word))
        {
            let next = numbers.len() as Id;
            *id = *numbers.entry(*id).or_insert(next);
        }
    }
    draft.set_header(|header| header.bound = numbers.len() as Id);
    draft.rewrite(instructions);
    Some(())
});

static LOWER_BOUND: Move = Move::new("lower the bound", 0.4, Risk::Safe, |draft, _| {
    let highest = draft.base.instructions().flat_map(|(_, each)| each.mentions().chain(each.id)).max()?;
    draft.set_header(|header| header.bound = header.bound.min(highest.saturating_add(1)));
    Some(())
});

static GENERATOR: Move = Move::new("name the assembler as generator", 0.92, Risk::Safe, |draft, _| {
    draft.set_header(|header| header.generator = ASSEMBLER);
    Some(())
});
