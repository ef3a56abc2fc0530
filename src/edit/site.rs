//! Where an edit applies.

use std::ops::Range;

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

/// One of the `2^depth` equal pieces of a list. Trying all, then each half and so on shrinks a long list in few steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    depth: u32,
    piece: u32,
}

impl Part {
    /// The different parts of a list of `count` items, the largest first.
    pub fn all(count: usize) -> impl Iterator<Item = Self> {
        let depths = 0..=count.next_power_of_two().ilog2();
        let parts = depths.flat_map(|depth| (0..1 << depth).map(move |piece| Self { depth, piece }));
        parts.filter(move |part| {
            let range = part.range(count);
            !range.is_empty() && part.parent().is_none_or(|parent| parent.range(count) != range)
        })
    }

    fn parent(self) -> Option<Self> {
        Some(Self { depth: self.depth.checked_sub(1)?, piece: self.piece / 2 })
    }

    pub fn range(self, count: usize) -> Range<usize> {
        let piece = self.piece as usize;
        (count * piece) >> self.depth..(count * (piece + 1)) >> self.depth
    }

    /// The chance of this part, given that of the whole: once the whole has failed, half of its halves will.
    pub fn chance(self, whole: f32) -> f32 {
        if self.depth == 0 { whole } else { whole.min(0.44) * 0.9_f32.powi(self.depth as i32 - 1) }
    }
}
