//! Runs a shader on the processor by the rules of SPIR-V and Vulkan, and knows when a run has no defined result.
//!
//! Every scalar is known, a range of floats, unknown or undefined; see `number`. An unknown one still holds a guess, so
//! that the run can go on. `lower` turns a module into closures over one array of registers, with the help of
//! `instructions`, and `machine` runs them.

mod error;
mod execution;
mod guard;
mod instructions;
mod judge;
mod lower;
mod machine;
mod naming;
mod number;
mod outputs;
mod search;
#[cfg(test)]
mod tests;
mod trace;

pub use error::EvaluationError;
pub use guard::{Guard, Risk, Strictness, risk};
pub use judge::{Fault, Gap, Judgement, Reference, Verdict};
pub use outputs::evaluation::Evaluation;
pub use outputs::mismatch::{Mismatch, OutputName};
pub use search::further_data;
pub use trace::{Trace, trace};

use crate::cancel::Cancel;
use crate::data::DataOptions;
use execution::{Shader, parse};
use machine::dispatch::Limits;
use machine::program::Watch;

/// Evaluates a module for no device in particular. A word that depends on the subgroups is unknown, and those in which
/// the module is undefined are passed over.
pub fn run(module: &[u8], options: &DataOptions, cancel: &Cancel) -> Result<Evaluation, EvaluationError> {
    let module = parse(module)?;
    Ok(Shader::new(&module, options, Watch::Nothing, cancel)?.run_in_any_subgroups(Limits::FULL)?.0)
}
