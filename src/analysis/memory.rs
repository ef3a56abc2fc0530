//! Questions about variables and the pointers into them.

use rustc_hash::FxHashSet;
use spirv::StorageClass;

use super::structure::Analysis;
use crate::module::view::{OpStore, OpVariable};
use crate::module::{Id, InstructionIndex};

/// Compilers derive a pointer in a few steps; the limit ends the walk on a damaged module's cycle.
const LONGEST_DERIVATION: usize = 64;

impl Analysis {
    pub fn storage_class(&self, pointer: Id) -> Option<StorageClass> {
        Some(self.pointer(self.type_of(pointer)?)?.class)
    }

    /// The type that a pointer value points to.
    pub fn pointee(&self, pointer: Id) -> Option<Id> {
        Some(self.pointer(self.type_of(pointer)?)?.pointee)
    }

    pub fn initializer(&self, variable: Id) -> Option<Id> {
        OpVariable::of(self.definition(variable)?)?.initializer
    }

    /// The pointer and those that it is derived from, ending with the variable, parameter or other origin.
    pub fn derivation(&self, pointer: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(pointer), |id| self.definition(*id)?.base_pointer()).take(LONGEST_DERIVATION)
    }

    pub fn origin(&self, pointer: Id) -> Id {
        self.derivation(pointer).last().unwrap_or(pointer)
    }

    /// The pointer, then all that are derived from it.
    pub fn derived_pointers(&self, pointer: Id) -> Vec<Id> {
        let mut seen = FxHashSet::from_iter([pointer]);
        let mut all = vec![pointer];
        let mut next = 0;
        while let Some(base) = all.get(next).copied() {
            let derived = self.users(base).filter(|(_, user)| user.base_pointer() == Some(base));
            all.extend(derived.filter_map(|(_, user)| user.id).filter(|id| seen.insert(*id)));
            next += 1;
        }
        all
    }

    /// Whether only this invocation, or only its workgroup, can see what is stored there.
    pub fn is_scratch(&self, pointer: Id) -> bool {
        use StorageClass::*;
        matches!(self.storage_class(pointer), Some(Function | Private | Workgroup))
    }

    /// The stores straight to `pointer` among its last few mentions before `at`, nearest first.
    pub fn stores_before(&self, pointer: Id, at: InstructionIndex) -> impl Iterator<Item = InstructionIndex> {
        const WINDOW: usize = 32;
        let mentions = self.mentions(pointer);
        let earlier = mentions[..mentions.partition_point(|user| *user < at)].iter().rev().take(WINDOW);
        earlier.copied().filter(move |user| OpStore::of(&self[*user]).is_some_and(|store| store.pointer == pointer))
    }
}
