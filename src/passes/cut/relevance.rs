//! The prior of the binary reduction: how likely each unit is to be needed, given those that are.

use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::analysis::Analysis;
use crate::module::Id;
use crate::pattern::pattern;

/// How many instructions around the needed ones get a likelihood of their own.
const HORIZON: usize = 400;
/// How many users or stores of one value are followed.
const FAN_OUT: usize = 6;
/// The chance that something is needed which no link leads to.
const UNRELATED: f64 = 0.12;

pattern!(NAMED, r"(?-u)(?:%|\b(?i:id)>? '?)([0-9]+)\b|\b([0-9]+)\[%");

/// The local values and blocks that a tool's output names by number.
pub fn ids_named_in(module: &Analysis, output: &str) -> Vec<u32> {
    if output.is_empty() {
        return Vec::new();
    }
    let numbers =
        NAMED.captures_iter(output).filter_map(|found| found.get(1).or(found.get(2))?.as_str().parse::<Id>().ok());
    let places = numbers.filter(|id| module.is_local(*id)).filter_map(|id| module.index_of(id));
    places.map(|at| at as u32).take(FAN_OUT).collect()
}

/// Orders `rest` so that a short prefix is likely to hold all that is still needed, and gives each unit its chance of
/// being needed. `needed` ends with the latest find; `density` is the share of any units that turn out needed.
pub fn rank(module: &Analysis, needed: &[u32], rest: &[u32], density: f64) -> Vec<(u32, f64)> {
    if needed.is_empty() {
        return by_rarity(module, rest);
    }
    let scores = spread(module, needed);
    let everywhere = density.max(UNRELATED / rest.len() as f64);
    let mut near: Vec<(u32, f64)> = rest.iter().filter_map(|unit| Some((*unit, *scores.get(unit)?))).collect();
    near.sort_by(|a, b| b.1.total_cmp(&a.1));
    // However many links there are, few lead anywhere.
    let scale = (1.2 / near.iter().map(|(_, score)| score).sum::<f64>()).min(1.0);
    let far = rest.iter().filter(|unit| !scores.contains_key(unit)).map(|unit| (*unit, 0.0));
    near.into_iter().chain(far).map(|(unit, score)| (unit, (score * scale + everywhere).min(0.9))).collect()
}

/// With nothing known, the order stays, and an instruction is the more suspect the fewer of its kind there are.
fn by_rarity(module: &Analysis, units: &[u32]) -> Vec<(u32, f64)> {
    let kind = |unit: &u32| {
        let instruction = &module[*unit as usize];
        (instruction.op, if instruction.is_extended() { instruction.word(1) } else { 0 })
    };
    let mut counts: FxHashMap<(Op, u32), f64> = FxHashMap::default();
    units.iter().for_each(|unit| *counts.entry(kind(unit)).or_default() += 1.0);
    let weights: Vec<f64> = units.iter().map(|unit| counts[&kind(unit)].powf(-0.7)).collect();
    let total: f64 = weights.iter().sum();
    units.iter().zip(weights).map(|(unit, weight)| (*unit, weight / total)).collect()
}

/// The strongest chain of links from a needed instruction to each of those nearby.
fn spread(module: &Analysis, needed: &[u32]) -> FxHashMap<u32, f64> {
    let sources: FxHashSet<u32> = needed.iter().copied().collect();
    // Positive floats order as their bits do.
    let mut heap: BinaryHeap<(u64, u32)> = needed
        .iter()
        .rev()
        .take(HORIZON / 2)
        .enumerate()
        .map(|(age, at)| (if age == 0 { 1.0_f64 } else { 0.6 }.to_bits(), *at))
        .collect();
    let mut scores = FxHashMap::default();
    while let Some((bits, at)) = heap.pop().filter(|_| scores.len() < HORIZON + sources.len()) {
        if scores.contains_key(&at) {
            continue;
        }
        let score = f64::from_bits(bits);
        scores.insert(at, score);
        // Being needed at one remove says less than being needed.
        let score = if sources.contains(&at) { score } else { score * 1.3 };
        heap.extend(
            links(module, at as usize).into_iter().map(|(next, weight)| ((score * weight).to_bits(), next as u32)),
        );
    }
    scores
}

/// What else may be needed if the instruction at `at` is, and how likely.
fn links(module: &Analysis, at: usize) -> Vec<(usize, f64)> {
    let instruction = &module[at];
    let mut links = Vec::new();
    let Some(function) = module.function_at(at) else { return links };
    let operands = |user: usize| {
        let values = module[user].ids().filter(|(_, id)| module.is_local(*id) && module.type_of(*id).is_some());
        values.filter_map(|(_, id)| module.index_of(id)).take(FAN_OUT)
    };
    links.extend(operands(at).map(|used| (used, 0.35)));
    if let Some(result) = instruction.id.filter(|_| !instruction.is_variable()) {
        links.extend(module.users(result).take(FAN_OUT).map(|(user, _)| (user, 0.15)));
    }
    if instruction.op == Op::Load {
        let pointers = module.derivation(instruction.word(0));
        let stores = pointers.flat_map(|pointer| module.stores_before(pointer, at).take(FAN_OUT));
        links.extend(stores.zip(1..).map(|(store, rank)| (store, 0.5 / f64::from(rank * rank))));
    }
    if let Some(callee) = module.function(instruction.word(0)).filter(|_| instruction.op == Op::FunctionCall) {
        links.extend(callee.blocks.last().and_then(|block| block.terminator).map(|end| (end, 0.4)));
    }
    if instruction.op == Op::FunctionParameter {
        links.extend(module.users(function.id).take(FAN_OUT).map(|(call, _)| (call, 0.5)));
    }
    links.extend(
        [at.wrapping_sub(1), at + 1].into_iter().filter(|next| function.range.contains(next)).map(|next| (next, 0.06)),
    );

    let Some(block) = function.block_at(at).map(|index| &function.blocks[index]) else { return links };
    let construct = |header: Option<usize>| function.blocks[header?].merge_instruction;
    let is_frame = instruction.is_merge() || instruction.op == Op::Label;
    let is_in_loop_header = block.continue_target.is_some() && !instruction.is_merge();
    links.extend(
        block.merge_instruction.filter(|_| is_in_loop_header || instruction.is_terminator()).map(|own| (own, 0.6)),
    );
    links.extend(construct(block.parent).map(|outer| (outer, if is_frame { 0.35 } else { 0.25 })));
    if instruction.op == Op::Phi {
        links.extend(
            block
                .predecessors
                .iter()
                .take(FAN_OUT)
                .filter_map(|before| construct(function.blocks[*before].parent))
                .map(|header| (header, 0.5)),
        );
    }
    if is_frame {
        // The test that steers a construct is in its header or, for a loop, in the next block.
        let next =
            block.successors.first().filter(|_| block.continue_target.is_some()).map(|next| &function.blocks[*next]);
        let tests = [Some(block), next].into_iter().flatten().filter_map(|block| block.terminator).flat_map(operands);
        links.extend(tests.map(|test| (test, 0.3)));
        let after = block
            .successors
            .iter()
            .take(FAN_OUT)
            .map(|next| &function.blocks[*next])
            .chain(block.merge.map(|merge| &function.blocks[merge]));
        links.extend(
            after
                .flat_map(|next| [next.range.clone().nth(1), next.merge_instruction, construct(next.parent)])
                .flatten()
                .map(|next| (next, 0.1)),
        );
    }
    links
}
