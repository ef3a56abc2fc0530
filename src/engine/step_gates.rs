//! The caller's gates as one step of the machine sees them: with a memory, and without the caller's type of error.
//!
//! Starting a validator takes far longer than validating a small module. So where the validator takes many modules at
//! once, the step is given a guess for each answer, and all guesses are checked in one start. If one was wrong, the
//! step is computed again with what is known by then. Only a step whose every answer was right counts, so guesses
//! change the number of starts and never the result.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::FxHashMap;

use super::candidate::{Candidate, Digest};
use super::oracle::{Admission, Gates, Halt};
use crate::cancel::{Cancel, Cancelled};
use crate::error::Error;
use crate::search::{EditPrior, TUNING};
use crate::threads::lock;

/// The result of a step of the machine, or of a part of one.
pub type Stepped<T> = Result<T, Halt<Error>>;

/// What to guess that the validator will say.
#[derive(Clone)]
pub enum Expectation {
    /// That it admits the candidate if it last admitted these edits, or others of their classes.
    AsBefore(Vec<EditPrior>),
    /// That it refuses, so that the step goes on to the next candidates, which later steps will need.
    Refusal,
}

impl Expectation {
    pub const ADMISSION: Self = Self::AsBefore(Vec::new());
}

/// Each method fails once the step has to be given up.
pub trait StepGates {
    fn check_wanted(&self) -> Result<(), Cancelled>;

    fn validate(&self, candidate: &Arc<Candidate>, expected: Expectation) -> Result<Admission, Cancelled>;

    /// Makes sure of the answers so far, before much work is built on them.
    fn check_guesses(&self) -> Result<(), Cancelled>;

    /// Whether the gates after the validator let the candidate through.
    fn passes_further_gates(&self, candidate: &Candidate) -> Result<bool, Cancelled>;
}

/// What the gates have said so far, to any worker.
#[derive(Default)]
pub struct GateMemory {
    admissions: FxHashMap<Digest, Admission>,
    passes_further: FxHashMap<Digest, bool>,
    /// By the key of an edit and by its class: whether the validator admitted it last time.
    was_admitted: FxHashMap<u64, bool>,
    /// The last module that the validator admitted had the input's error.
    admits_same_error: bool,
    takes_one_at_a_time: bool,
}

struct Guess {
    candidate: Arc<Candidate>,
    answer: Admission,
    edits: Vec<EditPrior>,
}

/// The gates for one try at one step.
struct GuessingGates<'a, E> {
    gates: &'a Gates<'a, E>,
    memory: &'a Mutex<GateMemory>,
    cancel: &'a Cancel,
    guesses: RefCell<Vec<Guess>>,
    has_guessed_wrong: Cell<bool>,
    /// A gate that fails cancels the step, and leaves its error here.
    error: Cell<Option<E>>,
}

/// The result of `step`, as it is with the gates' true answers.
pub fn with_gates<T, E: From<Error>>(
    gates: &Gates<E>,
    memory: &Mutex<GateMemory>,
    cancel: &Cancel,
    step: impl Fn(&dyn StepGates) -> Stepped<T>,
) -> Result<T, Halt<E>> {
    loop {
        let (guesses, has_guessed_wrong, error) = Default::default();
        let gates = GuessingGates { gates, memory, cancel, guesses, has_guessed_wrong, error };
        let result = match step(&gates) {
            Err(Halt::Cancelled) => Err(Halt::Cancelled),
            // A cancellation may have cut an evaluation short.
            result => cancel.check().and_then(|()| gates.check_guesses()).map_or(Err(Halt::Cancelled), |()| result),
        };
        match result {
            Ok(result) => return Ok(result),
            Err(Halt::Failed(error)) => return Err(Halt::Failed(error.into())),
            Err(Halt::Cancelled) if gates.has_guessed_wrong.get() => {}
            Err(Halt::Cancelled) => return Err(gates.error.take().map_or(Halt::Cancelled, Halt::Failed)),
        }
    }
}

impl GateMemory {
    fn guess(&self, edits: &[EditPrior]) -> Admission {
        let last_time = |edit: &EditPrior| self.was_admitted.get(&edit.key).or(self.was_admitted.get(&edit.class));
        if !edits.iter().all(|edit| last_time(edit) == Some(&true)) {
            Admission::Refused(String::new())
        } else if self.admits_same_error {
            Admission::SameError
        } else {
            Admission::Valid
        }
    }

    fn learn(&mut self, edits: &[EditPrior], answer: &Admission) {
        if !answer.is_refusal() {
            self.admits_same_error = *answer == Admission::SameError;
        } else if edits.len() > 1 {
            return;
        }
        self.was_admitted
            .extend(edits.iter().flat_map(|edit| [edit.key, edit.class]).map(|key| (key, !answer.is_refusal())));
    }
}

impl<E> GuessingGates<'_, E> {
    fn memory(&self) -> MutexGuard<'_, GateMemory> {
        lock(self.memory)
    }

    fn keep_error<T>(&self, result: Result<T, Halt<E>>) -> Result<T, Cancelled> {
        result.map_err(|halt| {
            if let Halt::Failed(error) = halt {
                self.error.set(Some(error));
            }
            Cancelled
        })
    }

    /// The answers to the first guesses, and to one at least.
    fn answers(&self, guesses: &[Guess]) -> Result<Vec<Admission>, Halt<E>> {
        if let (Some(validator), [_, _, ..]) = (self.gates.validator, guesses) {
            let modules: Vec<&[u8]> = guesses.iter().map(|guess| &guess.candidate.bytes[..]).collect();
            match validator.admit_together(&modules, self.cancel)? {
                Some(answers) => return Ok(answers),
                None => self.memory().takes_one_at_a_time = true,
            }
        }
        Ok(vec![self.gates.validate(&guesses[0].candidate.bytes, self.cancel)?])
    }
}

impl<E> StepGates for GuessingGates<'_, E> {
    fn check_wanted(&self) -> Result<(), Cancelled> {
        self.cancel.check()
    }

    fn validate(&self, candidate: &Arc<Candidate>, expected: Expectation) -> Result<Admission, Cancelled> {
        self.cancel.check()?;
        if let Some(known) = self.memory().admissions.get(&candidate.digest) {
            return Ok(known.clone());
        }
        if let Some(guess) = self.guesses.borrow().iter().find(|guess| guess.candidate.digest == candidate.digest) {
            return Ok(guess.answer.clone());
        }
        let cost = |candidate: &Candidate| candidate.bytes.len() + TUNING.bytes_per_file;
        let spent: usize = self.guesses.borrow().iter().map(|guess| cost(&guess.candidate)).sum();
        if spent + cost(candidate) > TUNING.bytes_per_start {
            self.check_guesses()?;
        }
        if TUNING.fewest_per_start * cost(candidate) > TUNING.bytes_per_start || self.memory().takes_one_at_a_time {
            self.check_guesses()?;
            let answer = self.keep_error(self.gates.validate(&candidate.bytes, self.cancel))?;
            self.memory().admissions.insert(candidate.digest, answer.clone());
            return Ok(answer);
        }
        let (answer, edits) = match expected {
            Expectation::AsBefore(edits) => (self.memory().guess(&edits), edits),
            Expectation::Refusal => (Admission::Refused(String::new()), Vec::new()),
        };
        self.guesses.borrow_mut().push(Guess { candidate: Arc::clone(candidate), answer: answer.clone(), edits });
        Ok(answer)
    }

    fn check_guesses(&self) -> Result<(), Cancelled> {
        let guesses = self.guesses.take();
        if guesses.is_empty() {
            return Ok(());
        }
        let answers = self.keep_error(self.answers(&guesses))?;
        let mut is_wrong = answers.len() < guesses.len();
        // The candidates after an invalid one that was taken for valid may hold its edits, and are refused for those.
        let mut may_hold_fault = false;
        let mut memory = self.memory();
        for (guess, answer) in guesses.into_iter().zip(answers) {
            is_wrong |= answer != guess.answer && !(answer.is_refusal() && guess.answer.is_refusal());
            if !(may_hold_fault && answer.is_refusal()) {
                memory.learn(&guess.edits, &answer);
            }
            may_hold_fault |= answer.is_refusal() && !guess.answer.is_refusal();
            memory.admissions.insert(guess.candidate.digest, answer);
        }
        self.has_guessed_wrong.set(is_wrong);
        if is_wrong { Err(Cancelled) } else { Ok(()) }
    }

    fn passes_further_gates(&self, candidate: &Candidate) -> Result<bool, Cancelled> {
        self.cancel.check()?;
        if let Some(known) = self.memory().passes_further.get(&candidate.digest) {
            return Ok(*known);
        }
        let passes = self.keep_error(self.gates.objection(&candidate.bytes, self.cancel))?.is_none();
        self.memory().passes_further.insert(candidate.digest, passes);
        Ok(passes)
    }
}
