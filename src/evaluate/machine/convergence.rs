//! Which invocations are sure to run an instruction together.
//!
//! SPIR-V promises that of invocations that have taken the same path, and again after a construct that all have left
//! through its merge block. So a path is a hash of the blocks that ran, and a merge block sets it back to its header's.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::evaluate::number::value::InstructionNumber;
use crate::module::Id;

/// A selection or a loop that an invocation is in.
#[derive(Clone)]
struct OpenConstruct {
    function: Id,
    merge: Id,
    path_at_header: u64,
    blocks_at_header: u64,
}

/// How one invocation came to where it is.
#[derive(Clone, Default)]
pub struct Path {
    pub hash: u64,
    /// The blocks that it has run, where a construct that it has left counts as one.
    blocks: u64,
    open: Vec<OpenConstruct>,
}

impl Path {
    pub fn enter_block(&mut self, label: Id) {
        self.hash = FxBuildHasher.hash_one((self.hash, label));
        self.blocks += 1;
    }

    /// A loop's header comes here in each iteration, but the loop begins only once.
    pub fn enter_construct(&mut self, function: Id, merge: Id) {
        match self.open.iter().rposition(|open| open.merge == merge) {
            Some(depth) => self.open.truncate(depth + 1),
            None => self.open.push(OpenConstruct {
                function,
                merge,
                path_at_header: self.hash,
                blocks_at_header: self.blocks,
            }),
        }
    }

    pub fn enter_merge_block(&mut self, label: Id) {
        if let Some(depth) = self.open.iter().rposition(|open| open.merge == label) {
            (self.hash, self.blocks) = (self.open[depth].path_at_header, self.open[depth].blocks_at_header);
            self.open.truncate(depth);
        }
    }

    /// A return from inside a construct does not bring invocations together again.
    pub fn leave_function(&mut self, function: Id) {
        while self.open.pop_if(|open| open.function == function).is_some() {}
    }

    /// Sorts an invocation that is inside a construct before one that is past it, and may be waiting for it.
    pub fn progress(&self) -> impl Iterator<Item = u64> {
        self.open.iter().map(|open| open.blocks_at_header).chain([self.blocks])
    }
}

#[derive(Clone, Default)]
pub struct Convergence {
    /// Of the running invocation.
    pub path: Path,
    /// What an operand of an instruction was for the first invocation that came to it by a path.
    first_values: FxHashMap<(InstructionNumber, u8, u64), u64>,
}

impl Convergence {
    /// Starts anew with other invocations, and gives the number of values that are forgotten.
    pub fn forget_values(&mut self) -> usize {
        std::mem::take(&mut self.first_values).len()
    }

    /// `remembered` counts the values that are kept.
    pub fn is_uniform(&mut self, at: InstructionNumber, operand: u8, bits: u64, remembered: &mut usize) -> bool {
        let first = self.first_values.entry((at, operand, self.path.hash)).or_insert_with(|| {
            *remembered += 1;
            bits
        });
        *first == bits
    }
}
