//! The gates of each module of a test case, and what the user is told about them.

use anyhow::Result;

use super::definedness::{self, ModuleGuard};
use crate::analysis::Analysis;
use crate::cancel::{Cancel, Cancelled};
use crate::engine::{self, Admission, Gate, Gates, Halt, Settings, Validation};
use crate::experiment::Experiment;
use crate::failure::Failure;
use crate::input::TestCase;
use crate::module::Module;
use crate::observer::Observer;
use crate::oracle::{Opening, ValidatorGate};
use crate::process::{excerpt, shell_line};
use crate::tools::validator::Validator;
use crate::workflow::clock::unless_cancelled;
use crate::workflow::session::Session;

const SCALAR_LAYOUT: &str = "--scalar-block-layout";

/// What stands between the engine and the command for one module.
pub struct ModuleGates {
    pub validator: Option<Box<ValidatorGate>>,
    further: Vec<Box<dyn Gate<anyhow::Error>>>,
    /// With the user's rules, and with how far the validator can be relied on.
    pub settings: Settings,
}

/// Refuses a module that cannot stand at its place in a whole file.
struct PlaceInFile {
    case: TestCase,
    index: usize,
}

impl Gate<anyhow::Error> for PlaceInFile {
    fn admit(&self, module: &[u8], _: &Cancel) -> Result<Admission, Halt<anyhow::Error>> {
        if self.case.can_hold(self.index, module) {
            return Ok(Admission::Valid);
        }
        Ok(Admission::Refused("the text around the module sets another SPIR-V version".to_owned()))
    }
}

/// What the validator says of each module; `None` where it was not asked, or had no time to answer.
pub fn validate(experiment: &Experiment, case: &TestCase, cancel: &Cancel) -> Result<Vec<Option<Opening>>> {
    let validator = experiment.rules.validation.wanted();
    let open = |module: &[u8]| match validator {
        Some(validator) => {
            unless_cancelled(open_gate(validator, module, experiment.subject.device().is_some(), cancel))
        }
        None => Ok(None),
    };
    case.modules().iter().map(|module| open(module)).collect()
}

/// What goes to a driver should be valid for Vulkan. Our pipelines allow the scalar layout, so there a module that
/// needs it still is.
fn open_gate(validator: &Validator, module: &[u8], goes_to_driver: bool, cancel: &Cancel) -> Result<Opening> {
    let opening = ValidatorGate::open(validator, module, cancel)?;
    let is_for_vulkan = |opening: &Opening| matches!(opening, Opening::Ready(gate) if gate.validator.has_environment());
    if !goes_to_driver || is_for_vulkan(&opening) || matches!(opening, Opening::Broken(_)) {
        return Ok(opening);
    }
    let args = [validator.args.clone(), vec![SCALAR_LAYOUT.into()]].concat();
    let relaxed = ValidatorGate::open(&validator.with_options(args, None, cancel)?, module, cancel)?;
    Ok(if is_for_vulkan(&relaxed) { relaxed } else { opening })
}

/// For an input that breaks one of Vulkan's rules, a gate that lets candidates break that rule alone.
///
/// The validator stops at its first error, which could hide a worse one. So this comes on top of the usual gate.
fn vulkan_gate(validator: &Validator, module: &[u8], cancel: &Cancel) -> Result<Option<Box<ValidatorGate>>> {
    let Some(mut vulkan) = validator.for_vulkan(module).filter(|_| !validator.has_environment()) else {
        return Ok(None);
    };
    vulkan.args.push(SCALAR_LAYOUT.into());
    Ok(match ValidatorGate::open(&vulkan, module, cancel)? {
        Opening::Ready(gate) => Some(gate),
        Opening::Broken(_) => None,
    })
}

impl ModuleGates {
    pub fn new(
        session: &Session,
        experiment: &Experiment,
        case: &TestCase,
        index: usize,
        opening: Option<Opening>,
        failure: &Failure,
    ) -> Result<Self> {
        let is_waived = experiment.rules.validation.is_waived;
        let warn = |text: &str| session.observer.warn(text);
        let mut validator = None;
        match opening {
            Some(Opening::Ready(gate)) => validator = Some(gate),
            Some(Opening::Broken(how)) => warn(&format!("the validator {how} on the input; going on without it")),
            None if is_waived => {}
            None if experiment.rules.validation.found.is_some() => {
                warn("the time ran out before the validator had judged the input")
            }
            None => warn("no spirv-val on PATH, so some moves are skipped; install SPIRV-Tools, or give --validator"),
        }
        if let Some(gate) = &mut validator {
            tell_about_input(session.observer, gate, &case.modules()[index]);
            if let Some(state) = &session.state {
                let input_error = gate.input_error.as_deref().unwrap_or_default();
                gate.store_in(state.validations(&gate.validator, input_error, session.executor.folder())?)?;
            }
        }
        let validation = match &validator {
            Some(gate) => Validation::Gate { input_is_valid: gate.input_error.is_none() },
            None if is_waived => Validation::Waived,
            None => Validation::Missing,
        };
        let mut further: Vec<Box<dyn Gate<anyhow::Error>>> = Vec::new();
        if case.is_whole_file() {
            further.push(Box::new(PlaceInFile { case: case.clone(), index }));
        }
        if let Some(gate) = validator.as_ref().filter(|_| experiment.subject.device().is_some()) {
            let vulkan = vulkan_gate(&gate.validator, &case.modules()[index], &session.clock.searching());
            further.extend(unless_cancelled(vulkan)?.flatten().map(|gate| gate as Box<dyn Gate<_>>));
        }
        let mut guard_data = None;
        if let Some(ModuleGuard { guard, keeps_defined }) = definedness::guard(
            experiment,
            failure,
            &case.modules()[index],
            index,
            session.observer,
            &session.clock.searching(),
        ) {
            guard_data = keeps_defined.then(|| guard.options().clone());
            further.push(Box::new(guard));
        }
        let keeps_defined = guard_data.is_some();
        let stays_defined = experiment.subject.device().is_some() && !keeps_defined;
        if stays_defined {
            guard_data = Some(definedness::options_of(experiment, index));
        }
        let steering = experiment.rules.steering.clone();
        // A script or a driver may do anything with an invalid module, and the user may be keeping what is tested.
        let mut subjects = [&experiment.subject].into_iter().chain(&experiment.good);
        let is_tool = !experiment.checks.is_script() && subjects.all(|subject| subject.device().is_none());
        let keeps_candidates = session.archive.is_some() || session.config.other_failures.is_some();
        let settings = Settings {
            // Only the validator knows which versions the environment takes.
            may_raise_version: steering.may_raise_version && validator.is_some(),
            may_test_unvalidated: is_tool && !keeps_candidates,
            validation,
            guard_data,
            jobs: session.jobs,
            no_undefined: steering.no_undefined || failure.is_wrong_result() || keeps_defined,
            stays_defined,
            entry: if index == 0 { steering.entry.clone() } else { None },
            ..steering
        };
        Ok(Self { validator, further, settings })
    }

    pub fn list(&self) -> Gates<'_, anyhow::Error> {
        Gates {
            validator: self.validator.as_deref().map(|gate| gate as &dyn Gate<_>),
            further: self.further.iter().map(Box::as_ref).collect(),
        }
    }

    /// Whether a module that was made from `input` by other means than the engine's edits passes every gate.
    pub fn admits(&self, input: &[u8], other: &[u8], cancel: &Cancel) -> Result<bool> {
        match engine::admits(input, other, &self.settings, &self.list(), cancel) {
            Ok(Admission::Valid | Admission::SameError) => Ok(true),
            Ok(Admission::Refused(_)) => Ok(false),
            Err(Halt::Cancelled) => Err(Cancelled.into()),
            Err(Halt::Failed(error)) => Err(error),
        }
    }
}

fn tell_about_input(observer: &dyn Observer, gate: &ValidatorGate, module: &[u8]) {
    let (program, options) = (gate.validator.program.display(), shell_line(&gate.validator.options()));
    observer.detail(&format!("Validator: {program} {options}"));
    if let Some(lines) = &gate.input_error {
        let error: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
        let error = excerpt(&error.join("\n"));
        observer.tell(&format!("The input is invalid. Candidates may show this error or none:\n{error}"));
    }
    if let Some(said) = &gate.against_vulkan
        && !is_kernel(module)
    {
        let reason = excerpt(said.lines().next().unwrap_or_default());
        observer.tell(&format!("note: the input is valid, but not for Vulkan, so the result need not be:\n{reason}"));
    }
}

fn is_kernel(module: &[u8]) -> bool {
    Module::parse(module).is_ok_and(|module| Analysis::new(module).has_capability(spirv::Capability::Kernel))
}
