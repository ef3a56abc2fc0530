//! Runs a shader on the processor by the rules of SPIR-V and Vulkan, and knows when a run has no defined result.
//!
//! Every scalar is known, a range of floats, unknown or undefined; see `value`. An unknown one still holds a guess, so
//! that the run can go on. `lower` turns a module into closures over one array of registers, with the help of
//! `instructions`, and `dispatch` runs them.

mod builder;
mod decorations;
mod dispatch;
mod error;
mod evaluation;
mod execution;
mod format;
mod functions;
mod guard;
mod inputs;
mod instructions;
mod lower;
mod memory;
mod mismatch;
mod operation;
mod output_bytes;
mod processor;
mod program;
mod races;
mod real;
mod reference;
mod remarks;
#[cfg(test)]
mod tests;
mod trace;
mod types;
mod value;

pub use error::EvaluationError;
pub use evaluation::Evaluation;
pub use guard::{Guard, Strictness, danger};
pub use mismatch::{Mismatch, OutputName};
pub use reference::Reference;
pub use trace::{Trace, trace};

use crate::cancel::Cancel;
use crate::data::DataOptions;

/// Evaluates a module once.
pub fn run(module: &[u8], options: &DataOptions, cancel: &Cancel) -> Result<Evaluation, EvaluationError> {
    Ok(Reference::new(module, options, None, cancel)?.evaluation)
}
