//! The validator gate: no candidate may be more invalid than the input.

use anyhow::Result;

use super::line::Line;
use super::{Validity, message};
use crate::cancel::Cancel;
use crate::tools::validator::{Answer, Validator};

pub struct Gate {
    /// With the environment that was chosen for the input.
    pub validator: Validator,
    /// The input's first error, if it is invalid.
    pub input_error: Option<Vec<Line>>,
}

pub enum Opening {
    Ready(Gate),
    /// The validator crashed or hung on the input; the text completes "the validator ...".
    Broken(String),
}

impl Gate {
    /// Learns what the validator thinks of the input. Gives `None` if cancelled.
    ///
    /// Unless it was given an environment, it holds the module to Vulkan's rules if the input keeps them.
    pub fn open(validator: &Validator, input: &[u8], cancel: &Cancel) -> Result<Option<Opening>> {
        let ready = |validator, input_error| Opening::Ready(Self { validator, input_error });
        // First without Vulkan, so that a validator that hangs is waited for only once.
        let plain = match validator.check(input, cancel)? {
            None => return Ok(None),
            Some(Answer::Broken(how)) => return Ok(Some(Opening::Broken(how))),
            Some(Answer::Invalid(output)) => Some(message::validator_error(&output)),
            Some(Answer::Valid) => None,
        };
        let Some(vulkan) = validator.for_vulkan(input).filter(|_| !validator.has_environment()) else {
            return Ok(Some(ready(validator.clone(), plain)));
        };
        Ok(vulkan.check(input, cancel)?.map(|answer| match answer {
            Answer::Valid => ready(vulkan, None),
            Answer::Invalid(_) | Answer::Broken(_) => ready(validator.clone(), plain),
        }))
    }

    /// Gives `None` if cancelled.
    pub fn judge(&self, module: &[u8], cancel: &Cancel) -> Result<Option<Validity>> {
        Ok(self.validator.check(module, cancel)?.map(|answer| match answer {
            Answer::Valid => Validity::Valid,
            Answer::Invalid(output) if self.is_input_error(&output) => Validity::SameError,
            Answer::Invalid(output) => Validity::Invalid(output),
            Answer::Broken(how) => Validity::Invalid(format!("the validator {how}")),
        }))
    }

    /// The validator stops at its first error, so that is the only one in `output`.
    fn is_input_error(&self, output: &str) -> bool {
        self.input_error.as_ref().is_some_and(|lines| lines.iter().all(|line| line.is_in(output)))
    }
}
