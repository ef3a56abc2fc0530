//! Reading a run of our own `--run --vulkan`, where not all that goes wrong is the driver's failure.

use super::crash::PANIC_STATUS;
use super::printout::{CANNOT_RUN_STATUS, ERROR_STATUS};
use super::symptom::Lack;
use crate::pattern::pattern;
use crate::process::{Ending, Run};

pattern!(VULKAN_CALL, r"\bvk[A-Z]\w+");
// These come before the driver has seen anything of the module.
pattern!(SETUP_CALL, r"\bvk(CreateInstance|Enumerate)");

/// Why the run says nothing about the driver, if it does not. Such a run is interesting under no check.
pub fn why_it_was_not_tried(run: &Run) -> Option<Lack> {
    let error = own_error(run);
    let names_a_call = VULKAN_CALL.is_match(error) && !SETUP_CALL.is_match(error);
    let text = match run.ending {
        Ending::Exited(status) if status == i32::from(CANNOT_RUN_STATUS) => {
            format!("cannot run this module on the device: {error}")
        }
        Ending::Exited(status) if status == i32::from(ERROR_STATUS) && !names_a_call => {
            format!("did not get as far as the driver: {error}")
        }
        Ending::Exited(PANIC_STATUS) => "panicked, which is a bug in spirv-shrink and not in the driver".to_owned(),
        _ => return None,
    };
    Some(Lack(text))
}

/// Our own error comes after whatever the driver has printed.
fn own_error(run: &Run) -> &str {
    let labelled = run.stderr.lines().rev().find_map(|line| line.strip_prefix("error: "));
    labelled.or_else(|| run.stderr.lines().last()).unwrap_or_default()
}
