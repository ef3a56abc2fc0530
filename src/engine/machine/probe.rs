//! What a state of the machine shows to the outside.

use std::sync::Arc;

use crate::engine::api::PassIndex;
use crate::engine::candidate::Candidate;

/// A candidate that has passed the gates.
#[derive(Clone)]
pub struct Admitted {
    pub candidate: Arc<Candidate>,
    /// It has no error at all that a validator would find.
    pub is_valid: bool,
    /// That is only presumed, since safe edits made it from a valid module.
    pub is_unvalidated: bool,
}

impl Admitted {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.candidate.digest == other.candidate.digest
    }

    pub fn is_smaller_than(&self, other: &Self) -> bool {
        self.candidate.is_smaller_than(&other.candidate)
    }
}

/// Why edits gave nothing to test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rejection {
    /// Every new edit conflicts with the batch, or does not apply.
    Blocked,
    /// The module is no gain, or cannot be built.
    Useless,
    /// The edits save too little even together, so no part of them is worth a try.
    Slight,
    /// The validator refuses the module.
    Invalid,
    /// The user's rules or a further gate refuse it.
    Forbidden,
}

/// A candidate that the machine wants a verdict on.
#[derive(Clone)]
pub struct Probe {
    pub admitted: Admitted,
    pub chance: f64,
    /// The pass that led it; none for the shader that does nothing.
    pub pass: Option<PassIndex>,
    pub description: String,
    /// It is the best so far if it is interesting.
    pub improves: bool,
}

impl Probe {
    pub fn candidate(&self) -> &Arc<Candidate> {
        &self.admitted.candidate
    }

    /// Whether it counts towards the step limit.
    pub fn is_step(&self) -> bool {
        self.pass.is_some()
    }
}

/// Something that happened on the way from one state to the next.
#[derive(Clone)]
pub enum Note {
    Validated { pass: PassIndex, is_accepted: bool, was_expected: bool },
    Panicked { pass: PassIndex, message: String },
}
