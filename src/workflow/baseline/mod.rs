//! The start of a reduction: the input is read, run and validated, and its failure is learnt.

mod definedness;
mod first_run;
mod gates;
mod learn;
mod not_interesting;

pub use first_run::InputRunner;
pub use gates::ModuleGates;
pub use learn::Baseline;
pub use not_interesting::scratch_name;
