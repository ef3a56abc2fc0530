//! Between text and words, with the promise that both stay the same module.

mod listing;
mod names;
mod programs;
#[cfg(test)]
mod tests;

pub use listing::{ListingStyle, listing, statements};
pub use programs::{BrokenAssembler, Rejection, assemble};

pub use crate::module::Version;

pub fn disassemble(module: &[u8], anonymous: bool) -> anyhow::Result<String> {
    listing(module, &ListingStyle { anonymous, ..ListingStyle::default() }, &crate::cancel::Cancel::new())
}
