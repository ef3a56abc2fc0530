//! The checks, each with the symptom that it learns.

mod any_failure;
mod bad_output;
mod crash;
mod grep;
mod hang;
mod same_error;
mod script;
mod slow;
mod wrong_result;

pub use any_failure::AnyFailure;
pub use bad_output::BadOutputCheck;
pub use crash::CrashCheck;
pub use grep::Grep;
pub use hang::Hang;
pub use same_error::SameErrorCheck;
pub use script::Script;
pub use slow::Slow;
pub use wrong_result::WrongResultCheck;
