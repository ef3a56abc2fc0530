//! What is known about one module: definitions and uses, types, control flow, dominators and constructs.
//!
//! Every question has an answer on a damaged module too.

mod block;
mod caches;
pub mod declarations;
mod definitions;
mod dominators;
mod function;
pub mod interface;
mod liveness;
mod memory;
mod names;
mod orphans;
mod source_lines;
mod structure;
mod types;
mod uses;

pub use block::{Block, Turn};
pub use definitions::Definitions;
pub use dominators::Walk;
pub use function::{Function, FunctionBlock, function_ranges};
pub use liveness::{Marker, is_declaration};
pub use names::Names;
pub use source_lines::SourceLines;
pub use structure::{Analysis, with_implied};
pub use types::PointerType;
