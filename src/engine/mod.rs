//! The phases of a reduction, run speculatively on several workers.

mod api;
mod candidate;
mod coordinator;
mod machine;
mod oracle;
mod planner;
mod record;
mod step_gates;
mod texts;
mod tree;
mod workers;

#[cfg(test)]
mod tests;

pub use api::{Explanation, PassStats, Progress, Reduced, Removal, Settings, Stop, Validation};
pub use coordinator::reduce;
pub use oracle::{Admission, Gate, Gates, Halt, Oracle, Verdict};
pub use texts::{holds_source_or_path, leftover_text, texts};

use crate::analysis::Analysis;
use crate::cancel::Cancel;
use crate::edit::Rules;
use crate::error::Error;
use crate::module::Module;
use crate::passes::PASSES;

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
        Rules::new(&Analysis::new(module), settings.restrictions())?;
    }
    Ok(())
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
    let rules = Rules::new(&input, settings.restrictions()).map_err(failed)?;
    let Ok(parsed) = Module::parse(other) else { return Ok(Admission::Refused("it is not SPIR-V".to_owned())) };
    if let Err(violation) = rules.check_foreign(&parsed) {
        return Ok(Admission::Refused(violation.to_string()));
    }
    let validity = gates.validate(other, cancel)?;
    if let Admission::Refused(_) = validity {
        return Ok(validity);
    }
    Ok(gates.objection(other, cancel)?.map_or(validity, Admission::Refused))
}
