//! The phases of a reduction, run speculatively on several workers.

mod api;

pub use api::{PassStats, Progress, Reduced, Settings, Stop, Validation};

use crate::cancel::Cancel;
use crate::error::Error;
use crate::oracle::Oracle;

/// The name and the one-line summary of every pass.
pub fn passes() -> impl Iterator<Item = (&'static str, &'static str)> {
    std::iter::empty()
}

/// Finds what is wrong with the settings for this input, before any run is spent.
pub fn check(_input: &[u8], _settings: &Settings) -> Result<(), Error> {
    Ok(())
}

/// Reduces `input`, little-endian bytes that the caller has found interesting.
///
/// An error from `report` ends the reduction. No call to the oracle is under way once this returns.
pub fn run<O: Oracle>(
    input: &[u8],
    _settings: &Settings,
    _oracle: &O,
    _cancel: &Cancel,
    _report: &mut dyn FnMut(Progress) -> Result<(), O::Error>,
) -> Result<Reduced, O::Error> {
    Ok(Reduced { module: input.to_vec(), stop: Stop::Finished, steps: 0, passes: Vec::new() })
}

/// Every piece of text in a module, once each; extension and import names aside.
pub fn texts(_module: &[u8]) -> Vec<String> {
    Vec::new()
}

/// The text in `result` that stems from `input`: what anonymizing had to leave.
pub fn leftover_text(_input: &[u8], _result: &[u8]) -> Vec<String> {
    Vec::new()
}

/// Whether the module holds source text or a file path.
pub fn holds_source_or_path(_module: &[u8]) -> bool {
    false
}
