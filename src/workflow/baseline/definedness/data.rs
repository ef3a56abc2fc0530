//! The data on which the input is tried.

use std::iter;

use crate::cancel::Cancel;
use crate::data::{DataOptions, Members};
use crate::evaluate::{self, Purpose, Risk};
use crate::experiment::Experiment;
use crate::input::TestCase;
use crate::module::Module;
use crate::observer::Observer;
use crate::process::shell_line;
use crate::subject::DataChoice;

/// Zeros come first: they make the fewest false crashes, through indices and loop bounds, and the plainest report.
const SEEDS: [u64; 4] = [0, 1, 2, 3];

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
