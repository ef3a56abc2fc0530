//! What a run showed: learning a failure, knowing it again, and describing it.
//!
//! Each check is one type that implements [`Symptom`], in a file of its own.

mod bad_output;
mod checks;
mod crash;
mod driver;
mod grep;
mod hang;
pub mod line;
pub mod message;
pub mod printout;
mod same_error;
mod script;
pub mod shell;
mod symptom;

pub use bad_output::OutputCheck;
pub use checks::{Checks, Failure, Judgement, Signature, Terminal};
pub use symptom::{Audience, Evidence, Exhibit, Lack, Symptom};
