//! The moves, one file for each family, and the table of them all. A pass only proposes.

mod anonymize;
mod blocks;
mod constants;
mod constructs;
pub mod cut;
mod damage;
mod debug;
mod declarations;
mod demote;
mod entry_points;
mod functions;
mod inline;
mod instructions;
mod operands;
mod promote;
mod renumber;
mod stores;
mod strings;
mod structs;
mod types;
mod unused;

#[cfg(test)]
mod tests;

pub use anonymize::{holds_source_or_path, is_scrambled, texts};

use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Make};
use crate::module::Instruction;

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

const fn pass(name: &'static str, stage: Stage, propose: fn(&Analysis) -> Vec<Edit>, summary: &'static str) -> Pass {
    Pass { name, stage, propose, summary }
}

#[rustfmt::skip]
pub static PASSES: &[Pass] = {
    use Stage::*;
    &[
        pass("mend", Bold, damage::mend, "drop an undecodable end or instruction, and correct the id bound"),
        pass("strip-debug", Bold, debug::strip, "drop all names, lines, source text or debug records at once"),
        pass("dead-code", Bold, unused::all, "drop every unused declaration and unreachable block at once"),
        pass("anonymize", Anonymize, anonymize::propose, "empty or scramble strings; runs only with --anonymize"),
        pass("binary-reduction", Cut, |_| Vec::new(), "bisect for the instructions and constructs that the failure needs"),
        pass("entry-points", Polish, entry_points::propose, "drop an entry point, or make a callee the entry"),
        pass("functions", Polish, functions::propose, "delete or empty a function; drop parameters and results"),
        pass("inline", Polish, inline::propose, "inline a function that is called once"),
        pass("constructs", Polish, constructs::propose, "drop or straighten a selection or loop; keep one arm or case"),
        pass("blocks", Polish, blocks::propose, "join and thread blocks, return early, drop unreachable code"),
        pass("instructions", Polish, instructions::delete, "delete an instruction; its users get a stand-in"),
        pass("values", Polish, instructions::bypass, "replace a value by an operand, a neighbour or a constant"),
        pass("stores", Polish, stores::propose, "forward a stored value to its load; store straight to an output"),
        pass("promote", Polish, promote::propose, "replace a local variable by values and phis"),
        pass("demote", Polish, demote::propose, "turn a resource or interface variable into a private or local one"),
        pass("structs", Polish, structs::propose, "drop struct members; replace an aggregate by its element"),
        pass("types", Polish, types::propose, "shorten arrays, vectors and matrices; narrow and merge types"),
        pass("constants", Polish, constants::propose, "simplify and merge constants; freeze specialization constants"),
        pass("operands", Polish, operands::propose, "clear masks and drop optional operands"),
        pass("debug", Polish, debug::single, "drop a single name, line or source; bypass a debug record"),
        pass("unused", Polish, unused::single, "drop a single unused declaration"),
        pass("decorations", Polish, declarations::decorations, "drop a decoration, or a target of a decoration group"),
        pass("features", Polish, declarations::features, "drop modes, capabilities and extensions; use the plain memory model"),
        pass("stage", Polish, entry_points::stage, "make an entry point a vertex shader; shorten its interface list"),
        pass("strings", Polish, strings::propose, "empty or shorten a string"),
        pass("raw", Polish, damage::raw, "delete instructions and words that cannot be decoded"),
        pass("renumber", Last, renumber::propose, "number the ids in order, and write the header as spirv-as does"),
    ]
};

/// Ways to choose from `count` things: all, each half, and so on down to single ones, numbered like a heap.
fn parts(count: usize) -> impl Iterator<Item = u32> {
    (1..2 * count.next_power_of_two() as u32).filter(move |number| {
        let range = part(count, *number);
        !range.is_empty() && (*number == 1 || range != part(count, number / 2))
    })
}

fn part(count: usize, number: u32) -> std::ops::Range<usize> {
    let pieces = 1 << number.ilog2();
    let piece = number as usize - pieces;
    count * piece / pieces..count * (piece + 1) / pieces
}

/// The chance of a part, given that of the whole: once the whole has failed, half of its halves will.
fn part_chance(number: u32, whole: f32) -> f32 {
    if number == 1 { whole } else { whole.min(0.44) * 0.9_f32.powi(number.ilog2() as i32 - 1) }
}

const DELETE: Make = |draft, site| {
    draft.delete(site.at);
    Some(())
};

/// Lets the users of one result take that of the other instruction.
const MERGE: Make = |draft, site| draft.bypass(site.at, draft.base[site.other].id?);

/// Deletes every instruction that `is_chosen` picks.
fn delete_where(draft: &mut Draft, is_chosen: impl Fn(&Instruction) -> bool) -> Option<()> {
    let module = draft.base;
    module.instructions().filter(|(_, each)| is_chosen(each)).for_each(|(at, _)| draft.delete(at));
    Some(())
}
