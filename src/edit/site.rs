//! Where an edit applies.

use super::part::Part;
use crate::module::InstructionIndex;

#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// `NOWHERE` for a move that applies to the whole module.
    pub at: InstructionIndex,
    /// A second instruction, such as the value that takes the place of the first. Otherwise it is `at` again.
    pub other: InstructionIndex,
    pub choice: Choice,
}

/// Tells apart the edits of one move at one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Choice {
    Only,
    /// Some of the items in a list, such as cases, members or parameters.
    Part(Part),
    /// The operand at this position.
    Operand(u32),
    /// A bit of the mask at this position.
    MaskBit {
        position: u32,
        bit: u32,
    },
    /// One of the instruction's strings, counted from 0.
    Text(u32),
    /// A word to write.
    Word(u32),
    Resizing(Resizing),
}

/// A new length for a composite type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Resizing {
    pub length: u32,
    /// Its constants keep their last elements, not the first.
    pub keeps_last: bool,
}

impl Site {
    pub fn part(&self) -> Option<Part> {
        if let Choice::Part(part) = self.choice { Some(part) } else { None }
    }

    pub fn position(&self) -> Option<usize> {
        if let Choice::Operand(position) = self.choice { Some(position as usize) } else { None }
    }

    pub fn word(&self) -> Option<u32> {
        if let Choice::Word(word) = self.choice { Some(word) } else { None }
    }
}
