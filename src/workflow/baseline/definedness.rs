//! Where the evaluator comes into a reduction: as a gate, in the choice of data, and in the word on the result.

use std::iter;

use anyhow::{Result, bail};

use crate::cancel::Cancel;
use crate::data::{DataOptions, Members};
use crate::evaluate::{self, EvaluationError, Guard, Purpose, Risk, Strictness};
use crate::experiment::Experiment;
use crate::failure::Failure;
use crate::input::TestCase;
use crate::module::Module;
use crate::observer::Observer;
use crate::process::shell_line;
use crate::subject::{DataChoice, Driver};
use crate::vulkan::DeviceChoice;
use crate::workflow::config::SubjectChoice;
use crate::workflow::session::Session;

/// Zeros come first: they make the fewest false crashes, through indices and loop bounds, and the plainest report.
const SEEDS: [u64; 4] = [0, 1, 2, 3];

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

/// `--entry` is about the first module.
pub fn options_of(experiment: &Experiment, index: usize) -> DataOptions {
    let options = &experiment.data.options;
    DataOptions { entry: options.entry.clone().filter(|_| index == 0), ..options.clone() }
}

/// The seed, and the options that give the other values, by the names that `module` has for them.
pub fn describe_data(options: &DataOptions, module: &[u8]) -> String {
    let members =
        Module::parse(module).ok().and_then(|module| Members::of(&[&module], options).ok()).unwrap_or_default();
    let constant = |(id, value)| match members.constants.iter().find(|(_, (known, _))| known == id) {
        Some((name, _)) => ["--set".to_owned(), format!("{name}={value}")],
        None => ["--spec".to_owned(), format!("{id}={value}")],
    };
    let settings = members.settings(options).into_iter().map(|setting| ["--set".to_owned(), setting]);
    let words: Vec<_> =
        options.specializations.iter().map(constant).chain(settings).flatten().map(Into::into).collect();
    let with = if words.is_empty() { String::new() } else { format!(", with {}", shell_line(&words)) };
    format!("seed {}{}", options.seed, with.replace(char::is_control, " "))
}

/// The experiment on each set of data that is worth a first run, in order. There is at least one.
///
/// The search for further data takes place only once the seeds are used up.
pub fn on_each_data<'a>(
    experiment: &'a Experiment,
    case: &'a TestCase,
    observer: &'a dyn Observer,
    cancel: &'a Cancel,
) -> impl Iterator<Item = Experiment> + 'a {
    let (given, is_on_device) = (&experiment.data.options, experiment.subject.executes_shaders());
    let with_seed = |seed| experiment.data.with_seed(seed).options;
    let purpose =
        Purpose { is_for_device: is_on_device, may_ignore_undefined_outputs: !experiment.rules.steering.no_undefined };
    let further = move || evaluate::further_data(case.first_module(), given, &SEEDS, purpose, cancel);
    let (first, may_search) = match experiment.data.seed {
        Some(seed) => (vec![with_seed(seed)], false),
        None if is_on_device => match safe_seeds(given, case, cancel) {
            Ok(seeds) => (seeds.into_iter().map(with_seed).collect(), true),
            Err(danger) => match further() {
                found if !found.is_empty() => (found, false),
                _ => {
                    observer.warn(&format!(
                        "on all generated data, {danger}. The fault may be the shader's own; give it its real data with \
                         --set or --buffer"
                    ));
                    (SEEDS.map(with_seed).into(), false)
                }
            },
        },
        None if experiment.depends_on_data() => (SEEDS.map(with_seed).into(), true),
        None => (vec![with_seed(SEEDS[0])], false),
    };
    let searched = iter::once_with(further).take(usize::from(may_search && case.modules().len() == 1)).flatten();
    let on_data =
        |options| Experiment { data: DataChoice { options, ..experiment.data.clone() }, ..experiment.clone() };
    first.into_iter().chain(searched).map(on_data)
}

/// On data that makes a shader endless or takes it out of bounds, a driver's crash or hang is the shader's own fault.
/// The seeds on which it is wholly defined come first. If none is safe, the error says what happens on the first.
fn safe_seeds(data: &DataOptions, case: &TestCase, cancel: &Cancel) -> Result<Vec<u64>, String> {
    let risks =
        SEEDS.map(|seed| (evaluate::risk(case.first_module(), &DataOptions { seed, ..data.clone() }, cancel), seed));
    let seeds_with = |wanted| risks.iter().filter(move |(risk, _)| *risk == wanted).map(|(_, seed)| *seed);
    let safe: Vec<u64> =
        [Risk::None, Risk::UndefinedOutput, Risk::UndefinedBehaviour].into_iter().flat_map(seeds_with).collect();
    match &risks[0].0 {
        Risk::Dangerous(danger) if safe.is_empty() => Err(danger.clone()),
        _ => Ok(safe),
    }
}

/// Fails if the result is undefined and the driver can build it, so that only running it goes wrong.
pub fn check_blame(
    session: &Session,
    experiment: &Experiment,
    failure: &Failure,
    result: &TestCase,
    cancel: &Cancel,
) -> Result<()> {
    let SubjectChoice::Driver(choice) = &session.config.subject else { return Ok(()) };
    if choice.build_only || failure.is_wrong_result() {
        return Ok(());
    }
    let mut undefined = None;
    for (index, module) in result.modules().iter().enumerate() {
        let options = options_of(experiment, index);
        match evaluate::run(module, &options, cancel) {
            Ok(run) => undefined = undefined.or(run.outside_image),
            Err(why @ EvaluationError::Undefined(_)) => match evaluate::risk(module, &options, cancel) {
                Risk::UndefinedOutput => session.observer.warn(&format!(
                    "the result stores an undefined value, though that allows a driver no failure: {why}"
                )),
                _ => undefined = undefined.or(Some(why.to_string())),
            },
            Err(_) => {}
        }
    }
    let Some(why) = undefined else { return Ok(()) };
    let choice = DeviceChoice { build_only: true, ..choice.clone() };
    let building =
        experiment.with_subject(Driver::find(&session.executor, &choice, result.modules().len() - 1, cancel)?);
    let timeout = experiment.checks.timeout().or(building.subject.patience());
    let observation = building.subject.observe(result, building.conditions(&session.executor, timeout, cancel))?;
    if observation.run.ending.is_success() {
        bail!(
            "the result is no evidence against the driver: it fails only when it is run, and {why}. Mend the shader, or \
             give it its real data with --set or --buffer. The result has been written all the same"
        );
    }
    Ok(())
}
