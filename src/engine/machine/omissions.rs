//! What the sweep learns on the side: why each instruction of the result is still there.

use rustc_hash::FxHashMap;

use crate::engine::api::{Explanation, Removal};
use crate::engine::candidate::Digest;
use crate::engine::oracle::Verdict;
use crate::module::{Module, Serial};

/// A try at doing without an instruction.
#[derive(Clone, Copy)]
pub struct Omission {
    pub instruction: Serial,
    pub clearance: Clearance,
}

/// How far a candidate got.
#[derive(Clone, Copy)]
pub enum Clearance {
    Invalid,
    /// The user's rules or a further gate refused it.
    Forbidden,
    Admitted(Digest),
}

/// Of several tries for one instruction the first that got a verdict counts, or else the first.
pub fn explain(
    module: &Module,
    omissions: &[Omission],
    verdict_on: impl Fn(&Digest) -> Option<Verdict>,
) -> Vec<Explanation> {
    let mut removals: FxHashMap<Serial, Removal> = FxHashMap::default();
    for omission in omissions {
        let removal = match omission.clearance {
            Clearance::Invalid => Some(Removal::Invalid),
            Clearance::Forbidden => Some(Removal::Refused),
            Clearance::Admitted(digest) => verdict_on(&digest).map(Removal::Tested),
        };
        let Some(removal) = removal else { continue };
        let known = removals.entry(omission.instruction).or_insert(removal);
        if matches!(removal, Removal::Tested(_)) && !matches!(known, Removal::Tested(_)) {
            *known = removal;
        }
    }
    let mut explanations = Vec::new();
    for (instruction, each) in module.instructions.iter().enumerate() {
        if let Some(&without) = removals.get(&each.serial) {
            explanations.push(Explanation { instruction, without });
        }
    }
    explanations
}
