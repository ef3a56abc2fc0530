//! The moves, one file for each family, and the table of them all. A pass only proposes.

mod anonymize;
mod blocks;
mod conditions;
mod constants;
mod constructs;
mod counters;
pub mod cut;
mod damage;
mod debug;
mod decorations;
mod demote;
mod entry_points;
mod features;
mod filler;
mod functions;
mod images;
mod inline;
mod instructions;
mod locations;
mod loops;
mod members;
mod operands;
mod pass;
mod promote;
mod renumber;
mod retype;
mod stores;
mod strings;
mod structs;
mod texts;
mod traced;
mod types;
mod unused;
mod users;
mod variables;
mod version;

#[cfg(test)]
mod tests;

pub use filler::is_scrambled;
pub use functions::emptied;
pub use locations::{locations, without_location};
pub use pass::{Pass, Stage};
pub use renumber::as_assembled;
pub use texts::{holds_source_or_path, secret_count, text_bytes};

use pass::pass;

#[rustfmt::skip]
pub static PASSES: &[Pass] = {
    use Stage::*;
    &[
        pass("mend", Bold, damage::mend, "drop an undecodable end or instruction, and correct the id bound"),
        pass("strip-debug", Bold, debug::strip, "drop all names, lines, source text or debug records at once"),
        pass("dead-code", Bold, unused::all, "drop every unused declaration and unreachable block at once"),
        pass("trace", Bold, traced::propose, "run one invocation, and drop what never ran; only where the evaluator judges"),
        pass("anonymize", Anonymize, anonymize::propose, "empty or scramble strings; runs only with --anonymize"),
        pass("binary-reduction", Cut, |_| Vec::new(), "bisect for the instructions and constructs that the failure needs"),
        pass("entry-points", Polish, entry_points::propose, "drop an entry point"),
        pass("functions", Polish, functions::propose, "delete or empty a function; drop parameters and results"),
        pass("inline", Polish, inline::propose, "inline a function that is called once"),
        pass("constructs", Polish, constructs::propose, "drop or straighten a selection or loop; keep one arm or case"),
        pass("blocks", Polish, blocks::propose, "join and thread blocks, return early, drop unreachable code"),
        pass("instructions", Polish, instructions::delete, "delete an instruction; its users get a stand-in"),
        pass("values", Polish, instructions::bypass, "replace a value by an operand, a neighbour or a constant"),
        pass("stores", Polish, stores::propose, "forward a stored value to its load"),
        pass("operations", Polish, users::combine, "let one operation use the operands of two"),
        pass("variables", Polish, variables::merge, "merge variables that hold the same type"),
        pass("promote", Polish, promote::propose, "replace a local variable by values and phis"),
        pass("demote", Polish, demote::propose, "turn a resource or interface variable into a private or local one"),
        pass("structs", Polish, structs::propose, "drop struct members; replace an aggregate by its element"),
        pass("types", Polish, types::propose, "shorten arrays, vectors and matrices; narrow and merge types"),
        pass("constants", Polish, constants::propose, "simplify and merge constants; freeze specialization constants"),
        pass("operands", Polish, operands::propose, "clear masks and drop optional operands"),
        pass("debug", Polish, debug::single, "drop a single name, line or source; bypass or empty a debug record"),
        pass("unused", Polish, unused::single, "drop a single unused declaration"),
        pass("decorations", Polish, decorations::propose, "drop a decoration; shorten or dissolve a decoration group"),
        pass("features", Polish, features::propose, "drop modes, capabilities and extensions; use the plain memory model"),
        pass("stage", Polish, entry_points::stage, "make an entry point a vertex shader; shorten its interface list"),
        pass("strings", Polish, strings::propose, "empty or shorten a string"),
        pass("raw", Polish, damage::raw, "delete instructions and words that cannot be decoded"),
        pass("loops", Plan, loops::propose, "drop a loop with its counter; hoist a body; loop one block"),
        pass("conditions", Plan, conditions::propose, "let a selection's condition end its loop, or steer the next branch"),
        pass("uncalled", Plan, inline::uncalled, "move the code of an uncalled function into the entry point"),
        pass("counters", Plan, counters::propose, "change a loop's start, step and bound together"),
        pass("users", Plan, users::propose, "give a value a cheaper user; take a phi for a load"),
        pass("retype", Plan, retype::propose, "drop a conversion and retype its users; retype a stand-in"),
        pass("scalars", Plan, structs::together, "make scalars of several vector types at once"),
        pass("images", Plan, images::propose, "give an image fewer dimensions, and scalar coordinates"),
        pass("copies", Plan, variables::expose, "index an input or output itself, and not a copy of it"),
        pass("chains", Plan, structs::behind_chains, "unwrap an aggregate, and keep its access chain with no index"),
        pass("members", Plan, members::propose, "merge two members; drop members from twin structs at once"),
        pass("carriers", Plan, decorations::carriers, "move decorations to a value that stays"),
        pass("version", Plan, version::propose, "raise the version of SPIR-V to lose an extension"),
        pass("fragment", Plan, entry_points::second_best_stage, "make an entry point a fragment shader"),
        pass("renumber", Last, renumber::propose, "number the ids in order, and write the header as spirv-as does"),
    ]
};
