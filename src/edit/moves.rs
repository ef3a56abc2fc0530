//! A move is a kind of change, and an edit is a move at a site.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::draft::Draft;
use super::site::{Choice, Part, Site};
use crate::analysis::Analysis;
use crate::module::{Instruction, InstructionIndex, Serial};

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

/// Stages the changes of an edit, or finds that it does not apply.
pub type Make = fn(&mut Draft, Site) -> Option<()>;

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

    pub fn at(&'static self, at: InstructionIndex) -> Edit {
        let site = Site { at, other: at, choice: Choice::Only };
        Edit { kind: self, site, chance: self.chance, removes_site: false }
    }

    /// The edit of a move that has no site of its own.
    pub fn everywhere(&'static self) -> Edit {
        self.at(InstructionIndex::NOWHERE)
    }

    /// One edit for each part of a list of `count` items at `at`.
    pub fn on_parts(&'static self, at: InstructionIndex, count: usize) -> impl Iterator<Item = Edit> {
        Part::all(count).map(move |part| self.at(at).choosing(Choice::Part(part)).chance(part.chance(self.chance)))
    }
}

/// It is spelt out into changes only when applied, so that proposing stays linear.
#[derive(Clone, Copy)]
pub struct Edit {
    pub kind: &'static Move,
    pub site: Site,
    pub chance: f32,
    /// The edit fails if the failure needs the instruction at the site.
    pub removes_site: bool,
}

impl Edit {
    pub fn other(self, other: InstructionIndex) -> Self {
        Self { site: Site { other, ..self.site }, ..self }
    }

    pub fn choosing(self, choice: Choice) -> Self {
        Self { site: Site { choice, ..self.site }, ..self }
    }

    pub fn operand(self, position: usize) -> Self {
        self.choosing(Choice::Operand(position as u32))
    }

    pub fn chance(self, chance: f32) -> Self {
        Self { chance, ..self }
    }

    pub fn removing(self) -> Self {
        Self { removes_site: true, ..self }
    }

    /// The instruction at the site, unless the edit applies everywhere.
    pub fn site_instruction<'a>(&self, module: &'a Analysis) -> Option<&'a Instruction> {
        module.get(self.site.at)
    }

    /// The instruction without which the failure has to survive, if there is a single one.
    pub fn removed_serial(&self, module: &Analysis) -> Option<Serial> {
        if self.removes_site { Some(self.site_instruction(module)?.serial) } else { None }
    }

    /// Stays the same while other parts of the module change.
    pub fn key(&self, module: &Analysis) -> u64 {
        let serial = |at| module.get(at).map(|instruction| instruction.serial);
        FxBuildHasher.hash_one((self.kind.name, serial(self.site.at), serial(self.site.other), self.site.choice))
    }
}

impl Draft<'_> {
    /// Takes in the whole edit or, if it does not apply or conflicts with an earlier one, none of it.
    pub fn apply(&mut self, edit: &Edit) -> bool {
        if (edit.kind.make)(self, edit.site).is_none() {
            self.discard();
        }
        self.commit()
    }
}
