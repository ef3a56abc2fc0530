//! `--run`: one run of a module, on a driver or in the evaluator.

use anyhow::{Result, bail};

use super::config::{Source, ValidatorChoice};
use super::reader::{SourceReader, case_of};
use super::session::find_validator;
use crate::cancel::Cancel;
use crate::evaluate::{self, EvaluationError};
use crate::observer::Observer;
use crate::process::excerpt;
use crate::subject::{DataChoice, printout};
use crate::tools::validator::{Answer, Validator};
use crate::vulkan::{self, DeviceChoice, RunError};

pub struct SingleRun {
    pub source: Source,
    pub data: DataChoice,
    pub validator: ValidatorChoice,
    /// Without one, the evaluator runs the module.
    pub device: Option<DeviceChoice>,
}

pub enum RunOutcome {
    /// With the JSON to print.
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
    run.data.check(&case)?;
    let Some(device) = &run.device else {
        return run_in_evaluator(run, case.first_module(), validation.wanted(), observer);
    };
    let modules: Vec<&[u8]> = case.modules().iter().map(|module| &module[..]).collect();
    match vulkan::run(&modules, &run.data.options, device) {
        Ok(executed) => Ok(RunOutcome::Ran(printout::to_json(&executed.device, executed.outputs))),
        Err(lacking @ RunError::Lacking(_)) => Ok(RunOutcome::CannotRun(lacking.to_string())),
        Err(error) => Err(error.into()),
    }
}

fn run_in_evaluator(
    run: &SingleRun,
    module: &[u8],
    validator: Option<&Validator>,
    observer: &dyn Observer,
) -> Result<RunOutcome> {
    if let Some(validator) = validator
        && let Answer::Invalid(said) = validator.ask(module, &Cancel::new())?
    {
        bail!(
            "the module is invalid, so the specification gives it no meaning. Mend it, relax the validator with \
             --validator-arg, or give --no-validate. It says:\n{}",
            excerpt(&said)
        );
    }
    match evaluate::run(module, &run.data.options, &Cancel::new()) {
        Ok(evaluation) => {
            if let Some(guess) = &evaluation.first_guess {
                observer.tell(&format!(
                    "note: what follows {guess} depends on a value that cannot be known, so it is null"
                ));
            }
            Ok(RunOutcome::Ran(printout::to_json("evaluator", evaluation.outputs())))
        }
        Err(why @ EvaluationError::Undefined(_)) => {
            Ok(RunOutcome::Undefined(format!("the module has no result, since {why}")))
        }
        Err(why) => Ok(RunOutcome::CannotRun(format!("the module has no result here, since {why}"))),
    }
}
