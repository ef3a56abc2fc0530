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
mod risk;
mod search;
#[cfg(test)]
mod tests;
mod trace;

pub use error::EvaluationError;
pub use guard::{Guard, Strictness};
pub use judge::{Fault, Gap, Judgement, Reference, Verdict};
pub use outputs::mismatch::{Mismatch, OutputName};
pub use risk::{Risk, risk};
pub use search::{Purpose, further_data};
pub use trace::{Trace, trace};

use crate::cancel::Cancel;
use crate::data::DataOptions;
use error::{describe_guess, describe_outside_image};
use execution::{Images, Shader, parse};
use machine::dispatch::Limits;
use machine::program::Watch;
use outputs::evaluation::Evaluation;

/// A run for no device in particular.
pub struct Run {
    pub evaluation: Evaluation,
    /// Says which instruction depends on an unknown value, after which no output is known.
    pub first_guess: Option<String>,
    /// Says which instruction reaches outside the images that were made up, and what to do about that.
    pub outside_image: Option<String>,
}

/// A word that depends on the subgroups is unknown. Subgroups in which the module is undefined are passed over.
pub fn run(module: &[u8], options: &DataOptions, cancel: &Cancel) -> Result<Run, EvaluationError> {
    let module = parse(module)?;
    let shader = Shader::new(&module, options, Watch::Nothing, cancel)?;
    let (evaluation, _) = shader.run_in_any_subgroups(Limits::FULL, Images::Larger)?;
    let first_guess = evaluation.first_guess.map(|at| describe_guess(&module, at));
    let outside_image = evaluation.outside_image.map(|at| describe_outside_image(&module, at));
    Ok(Run { evaluation, first_guess, outside_image })
}
