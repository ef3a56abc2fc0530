//! The gates of each module of a test case, and what the user is told about them.

use anyhow::Result;

use super::clock::unless_cancelled;
use super::definedness::{self, ModuleGuard};
use super::workbench::Workbench;
use crate::analysis::Analysis;
use crate::cancel::{Cancel, Cancelled};
use crate::engine::{self, Admission, Gate, Gates, Halt, Settings, Validation};
use crate::failure::Failure;
use crate::input::TestCase;
use crate::module::Module;
use crate::oracle::{Dependencies, Fingerprint, Opening, ValidatorGate};
use crate::process::{UserCommand, excerpt, shell_line};
use crate::tools::validator::Validator;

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
pub fn validate(bench: &Workbench, case: &TestCase, cancel: &Cancel) -> Result<Vec<Option<Opening>>> {
    let validator = bench.validator.as_ref().filter(|_| !bench.config.validator.is_waived);
    let open = |module: &[u8]| match validator {
        Some(validator) => unless_cancelled(open_gate(bench, validator, module, cancel)),
        None => Ok(None),
    };
    case.modules().iter().map(|module| open(module)).collect()
}

/// What goes to a driver should be valid for Vulkan. Our pipelines allow the scalar layout, so there a module that
/// needs it still is.
fn open_gate(bench: &Workbench, validator: &Validator, module: &[u8], cancel: &Cancel) -> Result<Opening> {
    let opening = ValidatorGate::open(validator, module, cancel)?;
    let is_for_vulkan = |opening: &Opening| matches!(opening, Opening::Ready(gate) if gate.validator.has_environment());
    if bench.device.is_none() || is_for_vulkan(&opening) || matches!(opening, Opening::Broken(_)) {
        return Ok(opening);
    }
    let args = [validator.args.clone(), vec!["--scalar-block-layout".into()]].concat();
    let relaxed = ValidatorGate::open(&validator.with_options(args, None, cancel)?, module, cancel)?;
    Ok(if is_for_vulkan(&relaxed) { relaxed } else { opening })
}

impl ModuleGates {
    pub fn new(
        bench: &Workbench,
        case: &TestCase,
        index: usize,
        opening: Option<Opening>,
        failure: &Failure,
    ) -> Result<Self> {
        let is_waived = bench.config.validator.is_waived;
        let warn = |text: &str| bench.observer.warn(text);
        let mut validator = None;
        match opening {
            Some(Opening::Ready(gate)) => validator = Some(gate),
            Some(Opening::Broken(how)) => warn(&format!("the validator {how} on the input; going on without it")),
            None if is_waived => {}
            None if bench.validator.is_some() => warn("the time ran out before the validator had judged the input"),
            None => warn("no spirv-val on PATH, so some moves are skipped; install SPIRV-Tools, or give --validator"),
        }
        if let Some(gate) = &mut validator {
            tell_about_input(bench, gate, &case.modules()[index]);
            store_answers(bench, gate)?;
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
        let mut guard_data = None;
        if let Some(ModuleGuard { guard, keeps_defined }) =
            definedness::guard(bench, failure, &case.modules()[index], index)
        {
            guard_data = keeps_defined.then(|| guard.options().clone());
            further.push(Box::new(guard));
        }
        let steering = bench.config.steering.clone();
        let settings = Settings {
            validation,
            guard_data,
            jobs: bench.jobs,
            no_undefined: steering.no_undefined || failure.is_wrong_result(),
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

fn tell_about_input(bench: &Workbench, gate: &ValidatorGate, module: &[u8]) {
    let (program, options) = (gate.validator.program.display(), shell_line(&gate.validator.options()));
    bench.observer.detail(&format!("Validator: {program} {options}"));
    if let Some(lines) = &gate.input_error {
        let error: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
        let error = excerpt(&error.join("\n"));
        bench.observer.tell(&format!("The input is invalid. Candidates may show this error or none:\n{error}"));
    }
    if let Some(said) = &gate.against_vulkan
        && !is_kernel(module)
    {
        let reason = excerpt(said.lines().next().unwrap_or_default());
        bench
            .observer
            .tell(&format!("note: the input is valid, but not for Vulkan, so the result need not be:\n{reason}"));
    }
}

fn is_kernel(module: &[u8]) -> bool {
    Module::parse(module).is_ok_and(|module| Analysis::new(module).has_capability(spirv::Capability::Kernel))
}

/// With `--state`, the validator's answers last for as long as it and its options stay the same.
fn store_answers(bench: &Workbench, gate: &mut ValidatorGate) -> Result<()> {
    let Some(state) = &bench.state else { return Ok(()) };
    let words = [vec![gate.validator.program.clone().into()], gate.validator.options()].concat();
    let mut facts = vec![shell_line(&words)];
    facts.extend(Dependencies::find(&UserCommand::Words(words), &bench.config.running.folder, &[]).facts());
    facts.extend(gate.input_error.iter().flatten().map(|line| line.pattern.to_string()));
    gate.store_in(state.file(&Fingerprint::of(&facts), "validations"))
}
