//! Removes what the edits left unused, and the names, decorations and list entries of all that is gone.

use rustc_hash::FxHashSet;
use spirv::Op;

use super::Repair;
use crate::analysis::{Definitions, Marker, is_declaration};
use crate::edit::Sweep;
use crate::module::{Id, Instruction};

impl Repair<'_> {
    pub(super) fn sweep_up(&self, instructions: &mut Vec<Instruction>) {
        loop {
            let defined = Definitions::new(instructions);
            let marked = Marker::new(instructions, &defined, |each, inside| self.may_go(each, inside)).marked;
            let is_gone = |id: Id| defined.index_of(id).map_or_else(|| self.was_defined(id), |at| !marked[at]);
            let entries: FxHashSet<Id> =
                instructions.iter().filter(|each| each.op == Op::EntryPoint).map(|entry| entry.word(1)).collect();
            let was_entry = |function| self.base.users(function).any(|(_, user)| user.op == Op::EntryPoint);

            let mut frees_more = false;
            let mut marks = marked.iter();
            instructions.retain_mut(|instruction| {
                if marks.next() != Some(&true) {
                    return false;
                }
                let target = instruction.word(0);
                let lost_entry = instruction.is_mode() && !entries.contains(&target) && was_entry(target);
                let stays = !lost_entry && drop_weak_references(instruction, is_gone);
                frees_more |= !stays && instruction.needs().next().is_some();
                stays
            });
            if !frees_more {
                return;
            }
        }
    }

    fn may_go(&self, instruction: &Instruction, in_function: bool) -> bool {
        let Some(id) = instruction.id else { return false };
        let is_left_over = || {
            self.new.issued.contains(&id)
                || (self.sweep == Sweep::Thorough
                    && !self.base.orphans().contains(&id)
                    && !self.base.acts_unused(instruction))
        };
        let is_loose =
            (is_declaration(instruction, in_function) && is_left_over()) || self.damage.released.contains(&id);
        is_loose && !self.damage.kept.contains(&id) && !self.new.rules.holds_on_to(instruction)
    }
}

/// Whether the instruction still says something.
fn drop_weak_references(instruction: &mut Instruction, is_gone: impl Fn(Id) -> bool) -> bool {
    let is_stale = |position| instruction.is_weak(position) && is_gone(instruction.word(position));
    if !instruction.ids().any(|(position, _)| is_stale(position)) {
        return true;
    }
    let stale: FxHashSet<usize> = instruction.ids().map(|(position, _)| position).filter(|at| is_stale(*at)).collect();
    *instruction = match instruction.op {
        Op::EntryPoint | Op::GroupDecorate => instruction.without(|at| stale.contains(&at)),
        Op::GroupMemberDecorate => {
            instruction.without(|at| at > 0 && (stale.contains(&at) || stale.contains(&(at - 1))))
        }
        _ => return false,
    };
    instruction.operands.len() > 1
}
