//! Between text and words, with the promise that both stay the same module.

mod listing;
mod names;
mod programs;
#[cfg(test)]
mod tests;

pub use listing::{ListingStyle, listing, statements};
pub use programs::{Assembler, AssemblerRejection, BrokenAssembler};
