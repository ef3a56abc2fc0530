//! The caller's gates as one step of the machine sees them: with a memory, and without the caller's type of error.

use std::cell::Cell;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::candidate::{Candidate, Digest};
use super::oracle::{Admission, Gates, Halt};
use crate::cancel::{Cancel, Cancelled};
use crate::error::Error;

/// The result of a step of the machine, or of a part of one.
pub type Stepped<T> = Result<T, Halt<Error>>;

pub trait StepGates {
    /// Fails once nobody waits for this step any more.
    fn check_wanted(&self) -> Result<(), Cancelled>;

    fn validate(&self, candidate: &Candidate) -> Result<Admission, Cancelled>;

    /// Whether the gates after the validator let the candidate through.
    fn passes_further_gates(&self, candidate: &Candidate) -> Result<bool, Cancelled>;
}

/// What the gates have said so far, to any worker.
#[derive(Default)]
pub struct GateMemory {
    validities: Mutex<FxHashMap<Digest, Admission>>,
    passes: Mutex<FxHashMap<Digest, bool>>,
}

/// Keeps the gates for one step. A gate that fails cancels the step, and leaves its error here.
pub struct RememberingGates<'a, E> {
    pub gates: &'a Gates<'a, E>,
    pub memory: &'a GateMemory,
    pub cancel: &'a Cancel,
    pub error: Cell<Option<E>>,
}

impl<E> RememberingGates<'_, E> {
    fn recall_or_ask<T: Clone>(
        &self,
        known: &Mutex<FxHashMap<Digest, T>>,
        candidate: &Candidate,
        ask: impl FnOnce() -> Result<T, Halt<E>>,
    ) -> Result<T, Cancelled> {
        self.cancel.check()?;
        let lock = || known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = lock().get(&candidate.digest) {
            return Ok(answer.clone());
        }
        match ask() {
            Ok(answer) => {
                lock().insert(candidate.digest, answer.clone());
                Ok(answer)
            }
            Err(Halt::Cancelled) => Err(Cancelled),
            Err(Halt::Failed(error)) => {
                self.error.set(Some(error));
                Err(Cancelled)
            }
        }
    }
}

impl<E> StepGates for RememberingGates<'_, E> {
    fn check_wanted(&self) -> Result<(), Cancelled> {
        self.cancel.check()
    }

    fn validate(&self, candidate: &Candidate) -> Result<Admission, Cancelled> {
        self.recall_or_ask(&self.memory.validities, candidate, || self.gates.validate(&candidate.bytes, self.cancel))
    }

    fn passes_further_gates(&self, candidate: &Candidate) -> Result<bool, Cancelled> {
        let ask = || Ok(self.gates.objection(&candidate.bytes, self.cancel)?.is_none());
        self.recall_or_ask(&self.memory.passes, candidate, ask)
    }
}
