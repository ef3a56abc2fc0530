//! `--anonymize` for all that is written beside the module: a bundle, a triage's summaries and other failures.

mod builder;
mod folders;
mod free_text;
mod matching;
mod phrases;
mod secrets;
#[cfg(test)]
mod tests;

pub use builder::SecretsBuilder;
pub use folders::MASK;
pub use free_text::is_credential;
pub use secrets::Secrets;
