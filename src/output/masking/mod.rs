//! `--anonymize` for all that is written beside the module: a bundle, a triage's summaries and other failures.

mod folders;
mod phrases;
mod secrets;

pub use folders::MASK;
pub use secrets::{Secrets, SecretsBuilder};
