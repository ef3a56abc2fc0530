//! The phases of a reduction, run speculatively on several workers.

mod adapter;
pub mod api;
mod candidate;
mod coordinator;
mod machine;
mod oracle;
mod tree;

#[cfg(test)]
mod rounds;
#[cfg(test)]
mod tests;

pub use adapter::{Progress, run};
pub use api::{Reduced, Settings, Stop, Validation};
pub use oracle::{Admission, Gate, Gates, Halt, Oracle, Verdict};

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::cancel::Cancel;
use crate::edit::Rules;
use crate::error::Error;
use crate::module::Module;
use crate::passes::{self, PASSES};
use machine::Machine;

/// The name and the one-line summary of every pass.
pub fn passes() -> impl Iterator<Item = (&'static str, &'static str)> {
    PASSES.iter().map(|pass| (pass.name, pass.summary))
}

/// Finds what is wrong with the settings for this input, before any run is spent.
pub fn check(input: &[u8], settings: &Settings) -> Result<(), Error> {
    if let Some(unknown) = settings.skipped_passes.iter().find(|name| PASSES.iter().all(|pass| pass.name != *name)) {
        return Err(Error::UnknownPass(unknown.clone()));
    }
    let module = Module::parse(input)?;
    if settings.target_function.is_some() {
        Rules::new(&Analysis::new(module), settings.limits())?;
    }
    Ok(())
}

/// Reduces `input`, little-endian bytes that the caller has found interesting.
///
/// An error from `report` ends the reduction. No call to the oracle is under way once this returns.
pub fn reduce<O: Oracle>(
    input: &[u8],
    settings: &Settings,
    gates: &Gates<O::Error>,
    oracle: &O,
    cancel: &Cancel,
    report: &mut dyn FnMut(api::Progress) -> Result<(), O::Error>,
) -> Result<Reduced, O::Error> {
    let should_stop = coordinator::stop_signal(cancel, settings.time_limit);
    coordinator::run(input, Machine::new(input, settings)?, settings, gates, oracle, &should_stop, report)
}

/// What the rules and the gates say of a module that was made from `input` by other means than our edits.
pub fn admits<E: From<Error>>(
    input: &[u8],
    other: &[u8],
    settings: &Settings,
    gates: &Gates<E>,
    cancel: &Cancel,
) -> Result<Admission, Halt<E>> {
    let failed = |error: Error| Halt::Failed(error.into());
    let input = Analysis::new(Module::parse(input).map_err(failed)?);
    let rules = Rules::new(&input, settings.limits()).map_err(failed)?;
    if !Module::parse(other).is_ok_and(|other| rules.allow(&input, &other)) {
        return Ok(Admission::Refused("it breaks a limit that was set on the reduction".to_owned()));
    }
    let mut admission = Admission::Valid;
    for gate in gates.validator.iter().chain(&gates.further) {
        match gate.admit(other, cancel)? {
            Admission::Valid => {}
            Admission::SameError => admission = Admission::SameError,
            refused @ Admission::Refused(_) => return Ok(refused),
        }
    }
    Ok(admission)
}

fn raw_texts(module: &[u8]) -> Vec<Vec<u8>> {
    let all = Module::parse(module).map(|module| passes::texts(&Analysis::new(module))).unwrap_or_default();
    let mut seen = FxHashSet::default();
    all.into_iter().map(|(_, text)| text).filter(|text| seen.insert(text.clone())).collect()
}

fn readable(text: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(text.as_ref()).into_owned()
}

/// Every piece of text in a module, once each; extension and import names aside.
pub fn texts(module: &[u8]) -> Vec<String> {
    raw_texts(module).iter().map(readable).collect()
}

/// The text in `result` that stems from `input`: what anonymizing had to leave.
pub fn leftover_text(input: &[u8], result: &[u8]) -> Vec<String> {
    let original = FxHashSet::from_iter(raw_texts(input));
    raw_texts(result)
        .iter()
        .filter(|text| !passes::is_scrambled(text) || original.contains(*text))
        .map(readable)
        .collect()
}

/// Whether the module holds source text or a file path.
pub fn holds_source_or_path(module: &[u8]) -> bool {
    Module::parse(module).is_ok_and(|module| passes::holds_source_or_path(&Analysis::new(module)))
}
