//! What a run showed: learning a failure, knowing it again, and describing it.

pub mod checks;
mod learned;
pub mod message;
mod not_judged;
pub mod shell;
mod site;
mod symptom;

pub use learned::{Checks, Failure, Judgement, Signature};
pub use symptom::{Audience, Check, Evidence, NoMatch, Symptom, Terminal, Validation};
