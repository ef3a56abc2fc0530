//! What the sweep learns on the side: why each instruction of the result is still there.

use rustc_hash::FxHashMap;

use super::probe::Rejection;
use crate::engine::api::{Explanation, Removal};
use crate::engine::candidate::Digest;
use crate::engine::oracle::Verdict;
use crate::module::{Module, Serial};

/// A try at doing without an instruction.
#[derive(Clone, Copy)]
pub struct RemovalTry {
    pub instruction: Serial,
    /// The candidate, if there was one to test.
    pub outcome: Result<Digest, Rejection>,
}

/// Of several tries for one instruction the first that got a verdict counts, or else the first.
pub fn explain(
    module: &Module,
    removal_tries: &[RemovalTry],
    verdict_on: impl Fn(&Digest) -> Option<Verdict>,
) -> Vec<Explanation> {
    let mut removals: FxHashMap<Serial, Removal> = FxHashMap::default();
    for each_try in removal_tries {
        let removal = match each_try.outcome {
            Ok(digest) => verdict_on(&digest).map(Removal::Tested),
            Err(Rejection::Invalid) => Some(Removal::Invalid),
            Err(Rejection::Forbidden) => Some(Removal::Refused),
            Err(Rejection::Blocked | Rejection::Useless | Rejection::Slight) => None,
        };
        let Some(removal) = removal else { continue };
        let known = removals.entry(each_try.instruction).or_insert(removal);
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
