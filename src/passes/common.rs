//! What many moves do.

use crate::edit::Make;
use crate::module::InstructionIndex;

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
