//! Replacing the uses of one id by another.

use rustc_hash::FxHashMap;

use super::Repair;
use crate::module::{Id, Instruction, Role};

#[derive(Default)]
pub struct Substitutes(FxHashMap<Id, Id>);

impl Substitutes {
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

impl Repair<'_> {
    pub(super) fn substitute(&mut self, instructions: &mut [Instruction]) {
        if !self.damage.substitutes.0.is_empty() {
            instructions.iter_mut().for_each(|instruction| self.substitute_in(instruction));
        }
    }

    /// Names and decorations are not carried over: they go with the old id.
    pub(super) fn substitute_in(&mut self, instruction: &mut Instruction) {
        let mut changed = false;
        let mut resolve = |id: &mut Id| {
            let old = std::mem::replace(id, self.damage.substitutes.resolve(*id));
            changed |= old != *id;
        };
        instruction.ty.iter_mut().for_each(&mut resolve);
        for position in 0..instruction.operands.len() {
            // The parents of a phi are mended from the edges themselves.
            let is_parent = instruction.op == spirv::Op::Phi && position % 2 == 1;
            if instruction.operands[position].role == Role::Id && !instruction.is_weak(position) && !is_parent {
                resolve(&mut instruction.operands[position].word);
            }
        }
        self.damage.changed.extend(instruction.id.filter(|_| changed));
    }
}
