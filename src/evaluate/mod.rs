//! Runs a shader on the processor by the rules of SPIR-V and Vulkan, and knows when a run has no defined result.
//!
//! Every scalar is known, a range of floats, unknown or undefined; see `number`. An unknown one still holds a guess, so
//! that the run can go on. `lower` turns a module into closures over one array of registers, with the help of
//! `instructions`, and `machine` runs them.

mod error;
mod execution;
mod guard;
mod instructions;
mod lower;
mod machine;
mod naming;
mod number;
mod outputs;
mod reference;
#[cfg(test)]
mod tests;
mod trace;

pub use error::EvaluationError;
pub use guard::{Guard, Strictness, danger};
pub use outputs::evaluation::Evaluation;
pub use outputs::mismatch::{Mismatch, OutputName};
pub use reference::Reference;
pub use trace::{Trace, trace};

use crate::cancel::Cancel;
use crate::data::DataOptions;

/// Evaluates a module once.
pub fn run(module: &[u8], options: &DataOptions, cancel: &Cancel) -> Result<Evaluation, EvaluationError> {
    Ok(Reference::new(module, options, None, cancel)?.evaluation)
}
