//! What a draft tells the repair step.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::module::Id;

/// How much the repair step tidies away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tidying {
    /// Every declaration that the edits left unused goes.
    Thorough,
    /// They stay, since one of them may be the trigger.
    Sparing,
}

/// What the edits did, beyond the instructions themselves.
#[derive(Default)]
pub struct Damage {
    pub substitutes: Substitutes,
    /// Results whose instruction is not what it was.
    pub changed: FxHashSet<Id>,
    /// Functions whose branches changed.
    pub reshaped: FxHashSet<Id>,
    /// Blocks whose way in changed. They may be joined to their only predecessor.
    pub loosened: FxHashSet<Id>,
    /// Dead blocks that go, unless another leads to them.
    pub abandoned: FxHashSet<Id>,
    /// Local values that go if nothing uses them.
    pub released: FxHashSet<Id>,
    /// Declarations that stay even if nothing uses them.
    pub kept: FxHashSet<Id>,
}

/// Which id stands for which: a union-find in which each id keeps the direction of its replacement.
#[derive(Default)]
pub struct Substitutes(FxHashMap<Id, Id>);

impl Substitutes {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn has(&self, old: Id) -> bool {
        self.0.contains_key(&old)
    }

    /// A substitution that would close a cycle is left out, so `old` gets a stand-in if it is gone.
    pub fn add(&mut self, old: Id, new: Id) {
        let new = self.resolve(new);
        if new != old {
            self.0.insert(old, new);
        }
    }

    /// The end of the chain of substitutions, which is shortened on the way.
    pub fn resolve(&mut self, start: Id) -> Id {
        let end = std::iter::successors(Some(start), |id| self.0.get(id).copied()).last().unwrap_or(start);
        let mut id = start;
        while id != end {
            id = self.0.insert(id, end).unwrap_or(end);
        }
        end
    }
}
