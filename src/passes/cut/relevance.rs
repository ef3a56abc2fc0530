//! What points to a unit as one that the failure needs: its links to those that are needed, its kind, and the output.

use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use spirv::Op;

use super::links::{FAN_OUT, links};
use super::units::{Unit, place_of, unit_at};
use crate::analysis::Analysis;
use crate::module::view::{OpDecorate, OpExtInst};
use crate::module::{Id, Instruction, TypedId};
use crate::pattern::pattern;

/// How many instructions around the needed ones get a score.
const HORIZON: usize = 400;
/// How much the links of an earlier find count, beside those of the latest.
const EARLIER_FIND: f64 = 0.6;
/// An instruction that is needed for another's sake is likelier than that one to need a third.
const ONWARD: f64 = 1.3;

pattern!(NAMED, r"(?-u)(?:%|\b(?i:id)>? '?)([0-9]+)\b|\b([0-9]+)\[%");

/// The local values and blocks that a tool's output names by number.
pub fn ids_named_in(module: &Analysis, output: &str) -> Vec<Unit> {
    if output.is_empty() {
        return Vec::new();
    }
    let numbers =
        NAMED.captures_iter(output).filter_map(|found| found.get(1).or(found.get(2))?.as_str().parse::<Id>().ok());
    let places = numbers.filter(|id| module.is_local(*id)).filter_map(|id| module.index_of(id));
    places.map(unit_at).take(FAN_OUT).collect()
}

/// A number that is the same for instructions that do the same.
pub fn operation_of(instruction: &Instruction) -> u64 {
    let extended = OpExtInst::of(instruction).map(|found| found.number);
    let decoration = OpDecorate::of(instruction).map(|found| found.decoration);
    FxBuildHasher.hash_one((instruction.op, extended, decoration))
}

/// A number that is the same for instructions that do the same to operands that were made in the same way.
pub fn pattern_of(module: &Analysis, instruction: &Instruction) -> u64 {
    let sources: Vec<Op> = instruction.used_ids().take(FAN_OUT).map(|id| module.op_of(id)).collect();
    FxBuildHasher.hash_one((operation_of(instruction), sources))
}

/// Whether the unit only declares or stores something, or decides a branch. If a failure needs such a unit, it nearly
/// always needs a later one too.
pub fn is_support(module: &Analysis, unit: Unit) -> bool {
    let instruction = &module[place_of(unit)];
    let decides_branch = |value: TypedId| module.users(value.id).any(|(_, user)| user.op == Op::BranchConditional);
    matches!(instruction.op, Op::Variable | Op::FunctionParameter | Op::EntryPoint | Op::Function | Op::Store)
        || instruction.typed_id().is_some_and(decides_branch)
}

/// A unit that waits to be scored, ordered by its score.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Reached {
    /// Positive floats order as their bits do.
    score_bits: u64,
    unit: Unit,
}

/// For each instruction near the needed ones, the strongest chain of links to it. `needed` ends with the latest find.
pub fn link_scores(module: &Analysis, needed: &[Unit]) -> FxHashMap<Unit, f64> {
    let reached = |unit, score: f64| Reached { score_bits: score.to_bits(), unit };
    let sources: FxHashSet<Unit> = needed.iter().copied().collect();
    let latest = needed.iter().rev().take(HORIZON / 2).enumerate();
    let mut heap: BinaryHeap<Reached> =
        latest.map(|(age, unit)| reached(*unit, if age == 0 { 1.0 } else { EARLIER_FIND })).collect();
    let mut scores = FxHashMap::default();
    while scores.len() < HORIZON + sources.len()
        && let Some(Reached { score_bits, unit }) = heap.pop()
    {
        if scores.contains_key(&unit) {
            continue;
        }
        let score = f64::from_bits(score_bits);
        scores.insert(unit, score);
        let score = if sources.contains(&unit) { score } else { score * ONWARD };
        heap.extend(
            links(module, place_of(unit)).into_iter().map(|link| reached(unit_at(link.to), score * link.weight)),
        );
    }
    scores
}
