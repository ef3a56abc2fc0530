//! Edits as data, applying a set of them, and the one repair step.

mod constructs;
mod declarations;
mod draft;
mod repair;
mod rules;

pub use draft::{Draft, Sweep, Sweep as Tidying};
pub use rules::{Limits, Rules};

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::analysis::Analysis;
use crate::module::{Instruction, Serial};

/// What is known, before asking, about the validity of an edit's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    /// A valid module stays valid.
    Safe,
    /// The edit is on words that we cannot read; a validator may object, but none is needed.
    Blind,
    /// It depends on rules that are not in the grammar.
    Asks,
    /// It may break the typing, so it needs a validator that has no earlier error to stop at.
    Guess,
}

/// Where an edit applies: one or two instructions, by index, and a number whose meaning is the move's own.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub at: usize,
    pub other: usize,
    pub number: u32,
}

/// Stages the changes of an edit, or finds that it does not apply.
pub type Make = fn(&mut Draft, Site) -> Option<()>;

/// A kind of edit.
pub struct Move {
    pub name: &'static str,
    /// A rough chance that the failure survives.
    pub chance: f32,
    pub risk: Risk,
    pub make: Make,
}

impl Move {
    pub const fn new(name: &'static str, chance: f32, risk: Risk, make: Make) -> Self {
        Self { name, chance, risk, make }
    }

    pub fn at(&'static self, at: usize) -> Edit {
        Edit { kind: self, site: Site { at, other: at, number: 0 }, chance: self.chance, removes_site: false }
    }

    /// The edit of a move that has no site of its own.
    pub fn everywhere(&'static self) -> Edit {
        self.at(usize::MAX)
    }
}

/// A move at a site. It is spelt out into changes only when applied, so that proposing stays linear.
#[derive(Clone, Copy)]
pub struct Edit {
    pub kind: &'static Move,
    pub site: Site,
    pub chance: f32,
    /// The edit fails if the failure needs the instruction at the site.
    pub removes_site: bool,
}

impl Edit {
    pub fn other(self, other: usize) -> Self {
        Self { site: Site { other, ..self.site }, ..self }
    }

    pub fn number(self, number: u32) -> Self {
        Self { site: Site { number, ..self.site }, ..self }
    }

    pub fn chance(self, chance: f32) -> Self {
        Self { chance, ..self }
    }

    pub fn removing(self) -> Self {
        Self { removes_site: true, ..self }
    }

    /// The instruction at the site, unless the edit applies everywhere.
    pub fn site_instruction<'a>(&self, module: &'a Analysis) -> Option<&'a Instruction> {
        module.module.instructions.get(self.site.at)
    }

    /// The instruction without which the failure has to survive, if there is a single one.
    pub fn removed_serial(&self, module: &Analysis) -> Option<Serial> {
        if self.removes_site { Some(self.site_instruction(module)?.serial) } else { None }
    }

    /// Stays the same while other parts of the module change.
    pub fn key(&self, module: &Analysis) -> u64 {
        let serial = |at: usize| module.module.instructions.get(at).map(|instruction| instruction.serial);
        FxBuildHasher.hash_one((self.kind.name, serial(self.site.at), serial(self.site.other), self.site.number))
    }
}
