//! What stands between a built module and a script run: the user's rules, the validator, and a guard against panics.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Machine;
use crate::edit::Risk;
use crate::engine::api::Validation;
use crate::engine::candidate::Candidate;
use crate::error::Error;
use crate::module::Module;
use crate::oracle::Validity;

/// Asks the validator. It is also where a step learns that nobody waits for it any more.
pub type Gate<'a> = &'a dyn Fn(Option<&Candidate>) -> Result<Validity, Halt>;

/// Why a step of the machine did not finish.
#[derive(Debug)]
pub enum Halt {
    Interrupted,
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

#[derive(Clone)]
pub enum Note {
    Validated { pass: usize, is_accepted: bool, was_expected: bool },
    Panicked { pass: usize, message: String },
}

/// The result of `work`, or the message of its panic.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        text.unwrap_or("no message").to_owned()
    })
}

impl Machine {
    pub(super) fn skip_broken(&mut self, pass: usize, message: String) {
        if !std::mem::replace(&mut self.skipped[pass], true) {
            self.notes.push(Note::Panicked { pass, message });
        }
    }

    pub(super) fn within_rules(&self, module: Module) -> Option<Candidate> {
        self.rules.allow(&self.base.analysis, &module).then(|| Candidate::new(&module, self.settings.anonymize))
    }

    pub(super) fn can_judge(&self, risk: Risk) -> bool {
        match self.settings.validation {
            Validation::Gate { .. } => risk < Risk::Guess || self.base.is_valid,
            Validation::Missing => risk <= Risk::Blind,
            Validation::Waived => true,
        }
    }

    /// The candidate with its validity, if the script may see it. With `is_to_blame`, `pass` alone answers for it.
    pub(super) fn validated(
        &mut self,
        candidate: Candidate,
        (pass, is_to_blame): (usize, bool),
        risk: Risk,
        gate: Gate,
    ) -> Result<Option<(Candidate, Validity)>, Halt> {
        if !self.settings.has_gate() {
            return Ok(Some((candidate, Validity::Valid)));
        }
        let validity = gate(Some(&candidate))?;
        let is_accepted = validity == Validity::Valid || (validity == Validity::SameError && risk < Risk::Guess);
        let was_expected = risk == Risk::Safe && self.base.is_valid;
        self.notes.push(Note::Validated { pass, is_accepted, was_expected });
        match validity {
            Validity::Invalid(message) if was_expected && is_to_blame && self.settings.fail_on_validation_error => {
                Err(Error::InvalidCandidate { pass: self.settings.passes[pass].name, message }.into())
            }
            _ => Ok(is_accepted.then_some((candidate, validity))),
        }
    }
}
