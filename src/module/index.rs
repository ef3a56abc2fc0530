//! Positions that cannot be mistaken for one another, or for an id.

use std::ops::{Deref, DerefMut, Index, IndexMut, Range};

/// The position of an instruction in a module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstructionIndex(u32);

/// The position of a block in its function, in the order of the module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockIndex(u32);

/// A list with one entry for each instruction of a module.
#[derive(Clone, Debug, Default)]
pub struct PerInstruction<T>(Vec<T>);

/// A list with one entry for each block of a function.
#[derive(Clone, Debug, Default)]
pub struct PerBlock<T>(Vec<T>);

macro_rules! indexed_list {
    ($List:ident, $Index:ident) => {
        impl $Index {
            pub const fn new(position: usize) -> Self {
                Self(position as u32)
            }

            pub const fn get(self) -> usize {
                self.0 as usize
            }
        }

        impl<T> $List<T> {
            pub fn filled(value: T, length: usize) -> Self
            where
                T: Clone,
            {
                Self(vec![value; length])
            }
        }

        impl<T> Index<$Index> for $List<T> {
            type Output = T;

            fn index(&self, index: $Index) -> &T {
                &self.0[index.get()]
            }
        }

        impl<T> IndexMut<$Index> for $List<T> {
            fn index_mut(&mut self, index: $Index) -> &mut T {
                &mut self.0[index.get()]
            }
        }

        impl<T> Deref for $List<T> {
            type Target = [T];

            fn deref(&self) -> &[T] {
                &self.0
            }
        }

        impl<T> DerefMut for $List<T> {
            fn deref_mut(&mut self) -> &mut [T] {
                &mut self.0
            }
        }

        impl<T> FromIterator<T> for $List<T> {
            fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
                Self(entries.into_iter().collect())
            }
        }

        impl<'a, T> IntoIterator for &'a $List<T> {
            type Item = &'a T;
            type IntoIter = std::slice::Iter<'a, T>;

            fn into_iter(self) -> Self::IntoIter {
                self.0.iter()
            }
        }
    };
}

indexed_list!(PerInstruction, InstructionIndex);
indexed_list!(PerBlock, BlockIndex);

impl BlockIndex {
    pub const ENTRY: Self = Self(0);
}

impl InstructionIndex {
    /// Beyond the end of any module.
    pub const NOWHERE: Self = Self(u32::MAX);

    pub const fn next(self) -> Self {
        Self(self.0 + 1)
    }

    pub fn previous(self) -> Option<Self> {
        self.0.checked_sub(1).map(Self)
    }
}

/// The instructions from `start` up to `end`, which is not among them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InstructionRange {
    pub start: InstructionIndex,
    pub end: InstructionIndex,
}

impl InstructionRange {
    pub fn new(start: InstructionIndex, end: InstructionIndex) -> Self {
        Self { start, end }
    }

    pub fn only(at: InstructionIndex) -> Self {
        Self::new(at, at.next())
    }

    pub fn all<T>(instructions: &[T]) -> Self {
        Self::new(InstructionIndex::new(0), InstructionIndex::new(instructions.len()))
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = InstructionIndex> + ExactSizeIterator + Clone {
        (self.start.0..self.end.0).map(InstructionIndex)
    }

    pub fn without_first(self) -> Self {
        Self::new(self.start.next(), self.end)
    }

    pub fn len(self) -> usize {
        self.iter().len()
    }

    pub fn contains(self, at: InstructionIndex) -> bool {
        self.start <= at && at < self.end
    }

    /// The same stretch, for slicing a plain list.
    pub fn positions(self) -> Range<usize> {
        self.start.get()..self.end.get()
    }
}

/// Lets a plain list of instructions be indexed like a module.
macro_rules! indexed_by_instruction {
    ($($List:ty),+) => {$(
        impl<T> Index<InstructionIndex> for $List {
            type Output = T;

            fn index(&self, at: InstructionIndex) -> &T {
                &self[at.get()]
            }
        }

        impl<T> IndexMut<InstructionIndex> for $List {
            fn index_mut(&mut self, at: InstructionIndex) -> &mut T {
                &mut self[at.get()]
            }
        }

        impl<T> Index<InstructionRange> for $List {
            type Output = [T];

            fn index(&self, range: InstructionRange) -> &[T] {
                &self[range.positions()]
            }
        }
    )+};
}

indexed_by_instruction!([T], Vec<T>);

impl<T> PerInstruction<T> {
    pub fn within(&mut self, range: InstructionRange) -> &mut [T] {
        &mut self.0[range.positions()]
    }
}

/// Like `enumerate`, for a list of instructions.
pub fn indexed<T>(instructions: &[T]) -> impl DoubleEndedIterator<Item = (InstructionIndex, &T)> {
    instructions.iter().enumerate().map(|(position, instruction)| (InstructionIndex::new(position), instruction))
}
