//! How much undefined behaviour the candidates of a reduction may have.

use super::data::{describe_data, options_of};
use crate::cancel::Cancel;
use crate::data::DataOptions;
use crate::evaluate::{EvaluationError, Guard, Strictness};
use crate::experiment::Experiment;
use crate::failure::Failure;
use crate::observer::Observer;

pub struct ModuleGuard {
    pub guard: Guard,
    /// It refuses all that is undefined, and not only what could harm a device.
    pub keeps_defined: bool,
}

/// What the evaluator is to ask of candidates, and then what it asks if the input gives that no ground.
fn strictness(experiment: &Experiment, failure: &Failure) -> [Option<Strictness>; 2] {
    let is_on_device = experiment.subject.device().is_some();
    let wanted = if failure.is_wrong_result() {
        // The check itself sees to it that the wrong output stays. The others may go.
        Some(Strictness::Defined)
    } else if experiment.rules.steering.no_undefined {
        Some(Strictness::KeepsOutputs)
    } else {
        is_on_device.then_some(Strictness::DefinedOnDevice)
    };
    let least = if experiment.subject.executes_shaders() {
        Some(Strictness::SafeToRun)
    } else {
        experiment.checks.timeout().map(|_| Strictness::Ends)
    };
    [wanted, least]
}

/// The guard for the module at `index` of the input, with a warning if the input gives it nothing to go by.
pub fn guard(
    experiment: &Experiment,
    failure: &Failure,
    module: &[u8],
    index: usize,
    observer: &dyn Observer,
    cancel: &Cancel,
) -> Option<ModuleGuard> {
    let options = options_of(experiment, index);
    let is_seed_fixed =
        experiment.data.seed.is_some() || experiment.subject.device().is_some() || experiment.depends_on_data();
    for strictness in strictness(experiment, failure).into_iter().flatten() {
        observer.step("evaluating the input");
        match Guard::new(module, &options, is_seed_fixed, strictness, cancel) {
            Ok(guard) => {
                if *guard.options() != (DataOptions { seed: guard.options().seed, ..options }) {
                    observer
                        .tell(&format!("Candidates are kept defined on {}.", describe_data(guard.options(), module)));
                }
                return Some(ModuleGuard { guard, keeps_defined: strictness.keeps_defined() });
            }
            // Then there will be no candidate to guard.
            Err(EvaluationError::Cancelled(_)) => return None,
            Err(why) if matches!(strictness, Strictness::Defined | Strictness::KeepsOutputs) => observer
                .warn(&format!("the input gives no ground to keep candidates defined by running them, since {why}")),
            Err(_) => {}
        }
    }
    None
}
