//! Assembles and disassembles through SPIRV-Tools, and checks that a listing gives the same module back.

mod listing;
mod names;
mod programs;
#[cfg(test)]
mod tests;

pub use listing::{ListingStyle, listing, statements};
pub use programs::{Assembler, AssemblerRejection, BrokenAssembler};
