//! The last touches, which make equal modules equal in every byte. Both have been the trigger of real bugs.

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::{ASSEMBLER, Id, Instruction, Module};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    // An opaque word may or may not be an id, so nothing can be renumbered around it.
    if module.instructions().any(|(_, each)| each.is_undecoded()) {
        return vec![GENERATOR.everywhere()];
    }
    vec![RENUMBER.everywhere(), LOWER_BOUND.everywhere(), GENERATOR.everywhere()]
}

/// The module with ids in the order of their first mention, unless it has words that may or may not be ids.
fn renumbered(module: &Module) -> Option<Module> {
    if module.instructions.iter().any(Instruction::is_undecoded) {
        return None;
    }
    // Id 0 stays, as it can only be a fault.
    let mut numbers: FxHashMap<Id, Id> = FxHashMap::from_iter([(0, 0)]);
    let mut module = module.clone();
    module.map_ids(|id| {
        let next = numbers.len() as Id;
        *numbers.entry(id).or_insert(next)
    });
    module.header.bound = numbers.len() as Id;
    Some(module)
}

/// The module as the assembler would write it from a text with names for its ids.
pub fn as_assembled(module: &Module) -> Option<Module> {
    let mut module = renumbered(module)?;
    module.header.generator = ASSEMBLER;
    Some(module)
}

pub static RENUMBER: Move = Move::new("renumber", 0.93, Risk::Safe, |draft, _| {
    draft.rewrite(renumbered(&draft.base.module)?);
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
