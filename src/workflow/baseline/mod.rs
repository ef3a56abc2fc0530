//! The start of a reduction: the input is read, run and validated, and its failure is learnt.

mod definedness;
mod first_run;
mod gates;
mod learn;

pub use first_run::{InputRunner, scratch_name};
pub use gates::ModuleGates;
pub use learn::Baseline;
