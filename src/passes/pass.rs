//! What a pass is, and the steps that many passes share.

use crate::analysis::Analysis;
use crate::edit::{Edit, Make};
use crate::module::InstructionIndex;

/// When a pass first gets its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Before all else, and only on request.
    Anonymize,
    /// Cuts that nearly always work.
    Bold,
    /// The search of `cut`, which proposes nothing here.
    Cut,
    Polish,
    /// Moves of several steps, each tried alone once the single edits are spent.
    Plan,
    /// Changes that save no bytes.
    Last,
}

#[derive(Clone, Debug)]
pub struct Pass {
    pub name: &'static str,
    pub stage: Stage,
    pub propose: fn(&Analysis) -> Vec<Edit>,
    pub summary: &'static str,
}

pub const fn pass(
    name: &'static str,
    stage: Stage,
    propose: fn(&Analysis) -> Vec<Edit>,
    summary: &'static str,
) -> Pass {
    Pass { name, stage, propose, summary }
}

pub const DELETE: Make = |draft, site| {
    draft.delete(site.at);
    Some(())
};

/// Lets the users of one result take that of the other instruction.
pub const MERGE: Make = |draft, site| draft.bypass(site.at, draft.base[site.other].id?);

/// The first and the last of a group. Pairing each newcomer with only these keeps the number of pairs linear.
pub fn partners(group: &[InstructionIndex]) -> Vec<InstructionIndex> {
    match *group {
        [first, .., last] => vec![first, last],
        _ => group.to_vec(),
    }
}
