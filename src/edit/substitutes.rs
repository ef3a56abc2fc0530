//! Which id stands for which: a union-find in which each id keeps the direction of its replacement.

use rustc_hash::FxHashMap;

use crate::module::Id;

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
