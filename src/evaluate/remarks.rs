//! What went wrong in a run, and what had to be guessed.

use super::value::{Doubt, InstructionNumber, Origin, UndefinedKind};

/// Where an undefined value did harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    /// The instruction itself has undefined behaviour.
    Immediate,
    Output,
    Branch,
    Address,
    /// A pointer out of bounds was made, which is harmless until it is used.
    NotYet,
}

#[derive(Clone, Copy, Debug)]
pub struct Offence {
    pub origin: Origin,
    pub harm: Harm,
    pub harmed: InstructionNumber,
    /// An instruction that is not modelled, and without which the offence might not have happened.
    pub excuse: Option<InstructionNumber>,
}

#[derive(Clone, Default)]
pub struct Remarks {
    /// The first of each kind and harm, in their order.
    pub offences: Vec<Offence>,
    /// Where a guess first chose a path or an address. The rest of the run is one of several that are allowed.
    pub first_guess: Option<InstructionNumber>,
    /// The first instruction whose result was made up, so that no device need ever give it.
    pub first_unmodelled: Option<InstructionNumber>,
    /// The first atomic operation whose result is used. Through it, invocations may wait for each other.
    pub first_signal: Option<InstructionNumber>,
}

impl Remarks {
    pub fn guess(&mut self, at: InstructionNumber) {
        self.first_guess.get_or_insert(at);
    }

    pub fn unmodelled(&mut self, at: InstructionNumber) {
        self.first_unmodelled.get_or_insert(at);
    }

    pub fn offend(&mut self, kind: UndefinedKind, at: InstructionNumber) {
        self.harm(Origin::new(kind, at), Harm::Immediate, at);
    }

    pub fn harm(&mut self, mut origin: Origin, harm: Harm, harmed: InstructionNumber) {
        if self.offences.iter().any(|known| known.origin.kind == origin.kind && known.harm == harm) {
            return;
        }
        origin.is_certain &= self.first_guess.is_none();
        let excuse = match (origin.kind, origin.is_certain) {
            (UndefinedKind::Endless, true) => self.first_signal,
            (UndefinedKind::Endless | UndefinedKind::Race, false) => self.first_unmodelled.or(self.first_signal),
            (UndefinedKind::Race, true) | (_, false) => self.first_unmodelled,
            (_, true) => None,
        };
        self.offences.push(Offence { origin, harm, harmed, excuse });
    }

    /// Notes what follows from letting a value with this doubt choose a path or an address.
    #[inline]
    pub fn steer(&mut self, doubt: Doubt, harm: Harm, at: InstructionNumber) {
        match doubt {
            Doubt::None => {}
            Doubt::Undefined(origin) => self.harm(origin, harm, at),
            Doubt::Rounded(_) | Doubt::Unknown => self.guess(at),
        }
    }

    /// Notes an undefined value that is written where others can see it.
    #[inline]
    pub fn publish(&mut self, doubt: Doubt, at: InstructionNumber) {
        if let Doubt::Undefined(origin) = doubt {
            self.harm(origin, Harm::Output, at);
        }
    }

    /// The first offence that makes the run undefined.
    pub fn first_offence(&self) -> Option<Offence> {
        self.offences.iter().copied().find(|offence| offence.harm != Harm::NotYet)
    }
}
