//! `--run`: one run of a module, on a driver or in the evaluator.

use anyhow::{Result, bail};

use super::config::{Source, ValidatorChoice};
use super::reader::{SourceReader, case_of};
use super::session::find_validator;
use crate::cancel::Cancel;
use crate::data::{DataOptions, Members};
use crate::evaluate::{self, EvaluationError};
use crate::module::Module;
use crate::observer::Observer;
use crate::process::excerpt;
use crate::subject::{DataChoice, listing, printout};
use crate::tools::validator::{Answer, Validator};
use crate::vulkan::{self, DeviceChoice, Executed, RunError};

pub struct SingleRun {
    pub source: Source,
    pub data: DataChoice,
    pub validator: ValidatorChoice,
    /// Without one, the evaluator runs the module.
    pub device: Option<DeviceChoice>,
    /// A person gets the values by name, and a program gets JSON.
    pub is_for_terminal: bool,
}

pub enum RunOutcome {
    /// With the text to print.
    Ran(String),
    Undefined(String),
    /// With what is lacking.
    CannotRun(String),
}

/// A driver may crash in this, and is not shut down, so the process should end soon after.
pub fn run_once(run: &SingleRun, observer: &dyn Observer) -> Result<RunOutcome> {
    let cancel = Cancel::new();
    let validation = find_validator(&run.validator, &std::env::temp_dir(), &cancel)?;
    let reader = SourceReader { validator: validation.found.as_ref(), version: run.source.version, observer, cancel };
    let first = reader.pick(&reader.open(&run.source.path)?, run.source.module, &run.source.path)?;
    let case = case_of(&first, &reader.further(&run.source)?);
    run.data.check_for_run(&case)?;
    let input = run.data.for_input(&case, false)?.swap_remove(0);
    reader.tell_notes(&input.notes);
    let (options, modules) =
        (&input.data.options, Vec::from_iter(input.case.modules().iter().map(|module| &module[..])));
    let ran = match run.device.as_ref().map(|device| vulkan::run(&modules, options, device)) {
        None => run_in_evaluator(modules[0], options, validation.wanted(), observer)?,
        Some(Ok(executed)) => Ok(executed),
        Some(Err(lacking @ RunError::Lacking(_))) => Err(RunOutcome::CannotRun(lacking.to_string())),
        Some(Err(error)) => return Err(error.into()),
    };
    Ok(match ran {
        Ok(Executed { device, outputs }) if run.is_for_terminal => {
            let modules = modules.iter().map(|module| Module::parse(module)).collect::<Result<Vec<_>, _>>()?;
            RunOutcome::Ran(listing(&device, &outputs, &Members::of(&Vec::from_iter(&modules), options)?))
        }
        Ok(Executed { device, outputs }) => RunOutcome::Ran(printout::to_json(&device, outputs)),
        Err(outcome) => outcome,
    })
}

fn run_in_evaluator(
    module: &[u8],
    options: &DataOptions,
    validator: Option<&Validator>,
    observer: &dyn Observer,
) -> Result<Result<Executed, RunOutcome>> {
    if let Some(validator) = validator
        && let Answer::Invalid(said) = validator.ask(module, &Cancel::new())?
    {
        bail!(
            "the module is invalid, so the specification gives it no meaning. Mend it, relax the validator with \
             --validator-arg, or give --no-validate. It says:\n{}",
            excerpt(&said)
        );
    }
    match evaluate::run(module, options, &Cancel::new()) {
        Ok(evaluate::Run { evaluation, first_guess, outside_image }) => {
            if let Some(guess) = first_guess {
                observer.tell(&format!("note: {guess}, so what follows it is null"));
            }
            if let Some(access) = outside_image {
                observer.tell(&format!("note: {access}. What is read there is null, and what is written is not shown"));
            }
            Ok(Ok(Executed { device: "evaluator".to_owned(), outputs: evaluation.outputs() }))
        }
        Err(why @ EvaluationError::Undefined(_)) => {
            Ok(Err(RunOutcome::Undefined(format!("the module has no result, since {why}"))))
        }
        Err(why) => Ok(Err(RunOutcome::CannotRun(format!("the module has no result here, since {why}")))),
    }
}
