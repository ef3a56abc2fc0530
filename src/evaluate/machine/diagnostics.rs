//! What went wrong in a run, and what had to be guessed.

use crate::evaluate::number::value::{Doubt, InstructionNumber, Origin, UndefinedKind};

/// Where an undefined value mattered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The instruction itself has undefined behaviour.
    Immediate,
    Output,
    Branch,
    Address,
    Divisor,
    /// A pointer out of bounds was made, which is harmless until it is used.
    UnusedPointer,
}

#[derive(Clone, Copy, Debug)]
pub struct Violation {
    pub origin: Origin,
    pub effect: Effect,
    pub effect_at: InstructionNumber,
    /// An instruction that is not modelled, and without which the violation might not have happened.
    pub unmodelled_cause: Option<InstructionNumber>,
}

#[derive(Clone, Default)]
pub struct Diagnostics {
    /// The first of each kind and effect, in their order.
    pub violations: Vec<Violation>,
    /// How often there was one, which tells the search for data whether it comes closer.
    pub violation_count: u64,
    /// An access outside an image: the first that no larger image would mend, or else the first.
    pub outside_image: Option<Violation>,
    /// Where a guess first chose a path or an address. The rest of the run is one of several that are allowed.
    pub first_guess: Option<InstructionNumber>,
    /// The first instruction whose result was made up, so that no device need ever give it.
    pub first_unmodelled: Option<InstructionNumber>,
    /// The first atomic operation whose result is used. Through it, invocations may wait for each other.
    pub first_atomic_result: Option<InstructionNumber>,
    /// Whether an output may get an undefined value. That output is then not compared.
    pub ignores_undefined_outputs: bool,
}

impl Diagnostics {
    pub fn guess(&mut self, at: InstructionNumber) {
        self.first_guess.get_or_insert(at);
    }

    pub fn unmodelled(&mut self, at: InstructionNumber) {
        self.first_unmodelled.get_or_insert(at);
    }

    pub fn violate(&mut self, kind: UndefinedKind, at: InstructionNumber) {
        self.report(Origin::new(kind, at), Effect::Immediate, at);
    }

    pub fn report(&mut self, mut origin: Origin, effect: Effect, effect_at: InstructionNumber) {
        self.violation_count += u64::from(effect != Effect::UnusedPointer);
        if self.violations.iter().any(|known| known.origin.kind == origin.kind && known.effect == effect) {
            return;
        }
        origin.is_certain &= self.first_guess.is_none();
        let unmodelled_cause = match (origin.kind, origin.is_certain) {
            (UndefinedKind::Endless, true) => self.first_atomic_result,
            (UndefinedKind::Endless | UndefinedKind::Race, false) => self.first_unmodelled.or(self.first_atomic_result),
            (UndefinedKind::Race, true) | (_, false) => self.first_unmodelled,
            (_, true) => None,
        };
        self.violations.push(Violation { origin, effect, effect_at, unmodelled_cause });
    }

    pub fn note_outside_image(&mut self, mut origin: Origin) {
        origin.is_certain &= self.first_guess.is_none();
        let unmodelled_cause = self.first_unmodelled.filter(|_| !origin.is_certain);
        self.violation_count += 1;
        let is_graver =
            |earlier: Violation| earlier.origin.kind != origin.kind && origin.kind == UndefinedKind::OutOfBounds;
        if self.outside_image.is_none_or(is_graver) {
            self.outside_image =
                Some(Violation { origin, effect: Effect::Immediate, effect_at: origin.at, unmodelled_cause });
        }
    }

    /// Notes what follows from letting a value with this doubt choose a path or an address.
    #[inline]
    pub fn note_choice(&mut self, doubt: Doubt, effect: Effect, at: InstructionNumber) {
        match doubt {
            Doubt::None => {}
            Doubt::Undefined(origin) => self.report(origin, effect, at),
            Doubt::Rounded(_) | Doubt::Unknown | Doubt::Address => self.guess(at),
        }
    }

    /// Notes an undefined value that is written where others can see it.
    #[inline]
    pub fn note_output(&mut self, doubt: Doubt, at: InstructionNumber) {
        let Doubt::Undefined(origin) = doubt else { return };
        let spoils_only_the_value = matches!(origin.kind, UndefinedKind::Unset | UndefinedKind::Domain);
        if !(self.ignores_undefined_outputs && spoils_only_the_value) {
            self.report(origin, Effect::Output, at);
        }
    }

    /// The first violation that makes the run undefined.
    pub fn first_violation(&self) -> Option<Violation> {
        self.violations.iter().copied().find(|violation| violation.effect != Effect::UnusedPointer)
    }
}
