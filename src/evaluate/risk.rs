//! What speaks against running a module on a device.

use super::error::UndefinedBehaviour;
use super::execution::{Execution, Shader, parse};
use super::machine::diagnostics::{Effect, Violation};
use super::machine::dispatch::Limits;
use super::machine::program::Watch;
use super::number::value::UndefinedKind;
use crate::cancel::Cancel;
use crate::data::DataOptions;
use crate::module::Module;

/// The runs under the usual divisions, as far as the module can be evaluated.
pub(super) fn tolerant_runs(module: &Module, options: &DataOptions, cancel: &Cancel) -> Vec<Execution> {
    let Ok(shader) = Shader::new(module, options, Watch::Nothing, cancel) else { return Vec::new() };
    shader.usual_divisions().flat_map(|division| shader.run(division, Limits::FULL.tolerant())).collect()
}

/// What the evaluator finds against running a module on a device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Risk {
    None,
    /// An output gets an undefined value, which allows a device any result but no crash.
    UndefinedOutput,
    UndefinedBehaviour,
    /// It is endless or out of bounds, and the text says where.
    Dangerous(String),
}

pub fn risk(module: &[u8], options: &DataOptions, cancel: &Cancel) -> Risk {
    let Ok(module) = parse(module) else { return Risk::None };
    let runs = tolerant_runs(&module, options, cancel).into_iter().map(|run| run.diagnostics);
    let violations: Vec<Violation> = runs
        .flat_map(|found| found.violations.into_iter().chain(found.outside_image))
        .filter(|each| each.origin.kind != UndefinedKind::TooLong && each.effect != Effect::UnusedPointer)
        .collect();
    match violations.iter().find(|each| danger_of(each).is_some()) {
        Some(violation) => Risk::Dangerous(UndefinedBehaviour::of(*violation, &module).to_string()),
        None if violations.is_empty() => Risk::None,
        None if violations.iter().all(|each| each.effect == Effect::Output) => Risk::UndefinedOutput,
        None => Risk::UndefinedBehaviour,
    }
}

/// What a shader could do to a device.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Danger {
    Hang,
    /// It touches memory that is not the shader's.
    StrayAccess,
}

pub(super) fn danger_of(violation: &Violation) -> Option<Danger> {
    match (violation.origin.kind, violation.effect) {
        (UndefinedKind::Endless | UndefinedKind::TooLong, _) => Some(Danger::Hang),
        (UndefinedKind::OutOfBounds | UndefinedKind::OutsideOurImage, Effect::Immediate | Effect::Address) => {
            Some(Danger::StrayAccess)
        }
        _ => None,
    }
}
