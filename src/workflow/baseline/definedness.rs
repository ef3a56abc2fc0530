//! Where the evaluator comes into a reduction: as a gate, and in the choice of a seed.

use crate::cancel::Cancel;
use crate::data::DataOptions;
use crate::evaluate::{self, EvaluationError, Guard, Strictness};
use crate::experiment::Experiment;
use crate::failure::Failure;
use crate::input::TestCase;
use crate::observer::Observer;

/// Zeros come first: they make the fewest false crashes, through indices and loop bounds, and the plainest report.
const SEEDS: [u64; 4] = [0, 1, 2, 3];

pub struct ModuleGuard {
    pub guard: Guard,
    /// It refuses all that is undefined, and not only what could harm a device.
    pub keeps_defined: bool,
}

/// What the evaluator is to ask of candidates, if anything.
fn strictness(experiment: &Experiment, failure: &Failure) -> Option<Strictness> {
    if failure.is_wrong_result() {
        // The check itself sees to it that the wrong output stays. The others may go.
        Some(Strictness::Defined)
    } else if experiment.rules.steering.no_undefined {
        Some(Strictness::KeepsOutputs)
    } else if experiment.subject.executes_shaders() {
        Some(Strictness::SafeToRun)
    } else {
        None
    }
}

/// The guard for the module at `index` of the input, or `None` with a warning if the input gives it nothing to go by.
pub fn guard(
    experiment: &Experiment,
    failure: &Failure,
    module: &[u8],
    index: usize,
    observer: &dyn Observer,
    cancel: &Cancel,
) -> Option<ModuleGuard> {
    let strictness = strictness(experiment, failure)?;
    let data = &experiment.data;
    // `--entry` is about the first module.
    let options = DataOptions { entry: data.options.entry.clone().filter(|_| index == 0), ..data.options.clone() };
    let is_seed_fixed = data.seed.is_some() || experiment.subject.device().is_some() || experiment.depends_on_data();
    let guard_at = |strictness| {
        let guard = Guard::new(module, &options, is_seed_fixed, strictness, cancel)?;
        Ok(ModuleGuard { guard, keeps_defined: strictness != Strictness::SafeToRun })
    };
    observer.step("evaluating the input");
    match guard_at(strictness) {
        Ok(guard) => Some(guard),
        // Then there will be no candidate to guard.
        Err(EvaluationError::Cancelled(_)) => None,
        Err(_) if strictness == Strictness::SafeToRun => None,
        Err(why) => {
            observer
                .warn(&format!("the input gives no ground to keep candidates defined by running them, since {why}"));
            if experiment.subject.executes_shaders() { guard_at(Strictness::SafeToRun).ok() } else { None }
        }
    }
}

/// The experiment on each set of data that is worth a first run, in order. There is at least one.
pub fn on_each_seed(
    experiment: &Experiment,
    case: &TestCase,
    observer: &dyn Observer,
    cancel: &Cancel,
) -> Vec<Experiment> {
    let seeds = match experiment.data.seed {
        Some(seed) => vec![seed],
        None if experiment.subject.executes_shaders() => safe_seeds(&experiment.data.options, case, observer, cancel),
        None if experiment.depends_on_data() => SEEDS.to_vec(),
        None => vec![SEEDS[0]],
    };
    seeds.into_iter().map(|seed| Experiment { data: experiment.data.with_seed(seed), ..experiment.clone() }).collect()
}

/// On data that makes a shader endless or takes it out of bounds, a driver's crash or hang is the shader's own fault.
fn safe_seeds(data: &DataOptions, case: &TestCase, observer: &dyn Observer, cancel: &Cancel) -> Vec<u64> {
    let dangers =
        SEEDS.map(|seed| evaluate::danger(case.first_module(), &DataOptions { seed, ..data.clone() }, cancel));
    let safe: Vec<u64> =
        SEEDS.into_iter().zip(&dangers).filter(|(_, danger)| danger.is_none()).map(|(seed, _)| seed).collect();
    if let (true, Some(danger)) = (safe.is_empty(), &dangers[0]) {
        observer.warn(&format!(
            "on all generated data, {danger}. The fault may be the shader's own; give it its real data with --buffer"
        ));
        return SEEDS.to_vec();
    }
    safe
}
