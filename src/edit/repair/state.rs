//! What all the steps of a repair share.

use rustc_hash::FxHashMap;
use spirv::Op;

use crate::analysis::{Analysis, FunctionBlock};
use crate::edit::damage::{Damage, Tidying};
use crate::edit::declarations::Declarations;
use crate::module::{Id, Instruction, Role};

pub struct Repair<'a> {
    pub base: &'a Analysis,
    pub new: Declarations<'a>,
    pub damage: Damage,
    pub tidying: Tidying,
    /// Fresh ids that are never defined, with their types: each asks for a stand-in.
    pub wanted: FxHashMap<Id, Id>,
}

impl<'a> Repair<'a> {
    pub fn new(new: Declarations<'a>, damage: Damage, tidying: Tidying) -> Self {
        Self { base: new.base, new, damage, tidying, wanted: FxHashMap::default() }
    }

    pub fn want_stand_in(&mut self, ty: Id) -> Id {
        let id = self.new.fresh_id();
        self.wanted.insert(id, ty);
        id
    }

    /// Whether an id that is now undefined was made so by the edits, and not by the input.
    pub fn was_defined(&self, id: Id) -> bool {
        self.base.index_of(id).is_some() || self.new.issued.contains(&id)
    }

    /// The block as it was before the edits.
    pub fn old_block(&self, label: Id) -> Option<FunctionBlock<'a>> {
        self.base.block_at(self.base.index_of(label)?)
    }

    pub fn substitute(&mut self, instructions: &mut [Instruction]) {
        if self.damage.substitutes.count() > 0 {
            instructions.iter_mut().for_each(|instruction| self.substitute_in(instruction));
        }
    }

    /// Names and decorations are not carried over: they go with the old id.
    pub fn substitute_in(&mut self, instruction: &mut Instruction) {
        let mut is_changed = false;
        let mut resolve = |id: &mut Id| {
            let old = std::mem::replace(id, self.damage.substitutes.resolve(*id));
            is_changed |= old != *id;
        };
        instruction.ty.iter_mut().for_each(&mut resolve);
        for position in 0..instruction.operands.len() {
            // The parents of a phi are mended from the edges themselves.
            let is_parent = instruction.op == Op::Phi && position % 2 == 1;
            if instruction.operands[position].role == Role::Id && !instruction.is_weak(position) && !is_parent {
                resolve(&mut instruction.operands[position].word);
            }
        }
        if is_changed {
            self.damage.changed.extend(instruction.id);
        }
    }
}
