//! What a run showed: learning a failure, knowing it again, and describing it.
//!
//! Each check is one type that implements [`Symptom`], in a file of its own.

mod bad_output;
mod checks;
mod crash;
mod driver;
mod format_1;
mod grep;
mod hang;
pub mod line;
mod line_kind;
pub mod message;
mod module_names;
mod printed_stack;
pub mod printout;
mod same_error;
mod sanitizer;
mod script;
pub mod shell;
mod site;
mod symptom;
mod wrong_result;

pub use bad_output::OutputCheck;
pub use checks::{Checks, Failure, Judgement, Signature};
pub use symptom::{Audience, Evidence, Lack, Terminal};
