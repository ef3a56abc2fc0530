//! The prior of the binary reduction: how likely each unit is to be needed, given those that are.

use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::links::{FAN_OUT, links};
use super::unit::{Unit, place_of, unit_at};
use crate::analysis::Analysis;
use crate::module::Id;
use crate::module::view::OpExtInst;
use crate::pattern::pattern;

/// How many instructions around the needed ones get a likelihood of their own.
const HORIZON: usize = 400;
/// The chance that something is needed which no link leads to.
const UNRELATED: f64 = 0.12;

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

/// Orders `rest` so that a short prefix is likely to hold all that is still needed, and gives each unit its chance of
/// being needed. `needed` ends with the latest find; `density` is the share of any units that turn out needed.
pub fn rank(module: &Analysis, needed: &[Unit], rest: &[Unit], density: f64) -> Vec<(Unit, f64)> {
    if needed.is_empty() {
        return by_rarity(module, rest);
    }
    let scores = spread(module, needed);
    let everywhere = density.max(UNRELATED / rest.len() as f64);
    let mut near: Vec<(Unit, f64)> = rest.iter().filter_map(|unit| Some((*unit, *scores.get(unit)?))).collect();
    near.sort_by(|a, b| b.1.total_cmp(&a.1));
    // However many links there are, few lead anywhere.
    let scale = (1.2 / near.iter().map(|(_, score)| score).sum::<f64>()).min(1.0);
    let far = rest.iter().filter(|unit| !scores.contains_key(unit)).map(|unit| (*unit, 0.0));
    near.into_iter().chain(far).map(|(unit, score)| (unit, (score * scale + everywhere).min(0.9))).collect()
}

/// With nothing known, the order stays, and an instruction is the more suspect the fewer of its kind there are.
fn by_rarity(module: &Analysis, units: &[Unit]) -> Vec<(Unit, f64)> {
    #[derive(PartialEq, Eq, Hash)]
    enum Operation {
        Core(Op),
        Extended(u32),
    }
    let kind = |unit: &Unit| {
        let instruction = &module[place_of(*unit)];
        OpExtInst::of(instruction).map_or(Operation::Core(instruction.op), |found| Operation::Extended(found.number))
    };
    let mut counts: FxHashMap<Operation, f64> = FxHashMap::default();
    for unit in units {
        *counts.entry(kind(unit)).or_default() += 1.0;
    }
    let weights: Vec<f64> = units.iter().map(|unit| counts[&kind(unit)].powf(-0.7)).collect();
    let total: f64 = weights.iter().sum();
    units.iter().zip(weights).map(|(unit, weight)| (*unit, weight / total)).collect()
}

/// A unit that waits to be scored, ordered by its score.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Reached {
    /// Positive floats order as their bits do.
    score_bits: u64,
    unit: Unit,
}

/// The strongest chain of links from a needed instruction to each of those nearby.
fn spread(module: &Analysis, needed: &[Unit]) -> FxHashMap<Unit, f64> {
    let reached = |unit, score: f64| Reached { score_bits: score.to_bits(), unit };
    let sources: FxHashSet<Unit> = needed.iter().copied().collect();
    let latest = needed.iter().rev().take(HORIZON / 2).enumerate();
    let mut heap: BinaryHeap<Reached> =
        latest.map(|(age, unit)| reached(*unit, if age == 0 { 1.0 } else { 0.6 })).collect();
    let mut scores = FxHashMap::default();
    while scores.len() < HORIZON + sources.len()
        && let Some(Reached { score_bits, unit }) = heap.pop()
    {
        if scores.contains_key(&unit) {
            continue;
        }
        let score = f64::from_bits(score_bits);
        scores.insert(unit, score);
        // Being needed at one remove says less than being needed.
        let score = if sources.contains(&unit) { score } else { score * 1.3 };
        heap.extend(
            links(module, place_of(unit)).into_iter().map(|link| reached(unit_at(link.to), score * link.weight)),
        );
    }
    scores
}
