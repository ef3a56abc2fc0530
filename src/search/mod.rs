//! Which subset to try next. Knows no SPIR-V and starts no process.

mod batches;
mod binary;

pub use batches::{Batches, Item, Queue};
pub use binary::{BinaryReduction, Next};
