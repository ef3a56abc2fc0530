//! The different failures that a reduction meets on its way.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use crate::failure::{Failure, Signature};
use crate::input::TestCase;

#[derive(Default)]
pub struct OtherFailures(Mutex<BTreeMap<Signature, OtherFailure>>);

#[derive(Clone)]
pub struct OtherFailure {
    pub failure: Failure,
    /// The smallest that showed it.
    pub case: TestCase,
}

impl OtherFailures {
    pub(super) fn note(&self, failure: Failure, case: &TestCase) {
        let signature = failure.signature();
        let mut seen = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if seen.get(&signature).is_none_or(|known| case.bytes() < known.case.bytes()) {
            seen.insert(signature, OtherFailure { failure, case: case.clone() });
        }
    }

    pub fn all(&self) -> Vec<OtherFailure> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }
}
