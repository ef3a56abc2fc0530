//! Where the evaluator comes into a reduction: as a gate, and in the choice of a seed.

use super::workbench::Workbench;
use crate::data::DataOptions;
use crate::evaluate::{EvaluationError, Guard, Strictness};
use crate::failure::Failure;

pub struct ModuleGuard {
    pub guard: Guard,
    /// It refuses all that is undefined, and not only what could harm a device.
    pub keeps_defined: bool,
}

/// What the evaluator is to ask of candidates, if anything.
fn strictness(bench: &Workbench, failure: &Failure) -> Option<Strictness> {
    if failure.is_wrong_result() {
        // The check itself sees to it that the wrong output stays. The others may go.
        Some(Strictness::Defined)
    } else if bench.config.steering.no_undefined {
        Some(Strictness::KeepsOutputs)
    } else if bench.runs_on_device() {
        Some(Strictness::SafeToRun)
    } else {
        None
    }
}

/// The guard for the module at `index` of the input, or `None` with a warning if the input gives it nothing to go by.
pub fn guard(bench: &Workbench, failure: &Failure, module: &[u8], index: usize) -> Option<ModuleGuard> {
    let strictness = strictness(bench, failure)?;
    let checks = failure.checks();
    // `--entry` is about the first module.
    let options = DataOptions { entry: checks.data.entry.clone().filter(|_| index == 0), ..checks.data.clone() };
    let is_seed_fixed = bench.config.data.seed.is_some() || checks.on_driver || checks.wrong_result;
    let guard_at = |strictness| {
        let guard = Guard::new(module, &options, is_seed_fixed, strictness, &bench.clock.searching())?;
        Ok(ModuleGuard { guard, keeps_defined: strictness != Strictness::SafeToRun })
    };
    bench.observer.step("evaluating the input");
    match guard_at(strictness) {
        Ok(guard) => Some(guard),
        // Then there will be no candidate to guard.
        Err(EvaluationError::Cancelled(_)) => None,
        Err(_) if strictness == Strictness::SafeToRun => None,
        Err(why) => {
            bench
                .observer
                .warn(&format!("the input gives no ground to keep candidates defined by running them, since {why}"));
            if bench.runs_on_device() { guard_at(Strictness::SafeToRun).ok() } else { None }
        }
    }
}
