//! Removes what the edits left unused, and the names, decorations and list entries of all that is gone.

use rustc_hash::FxHashSet;
use spirv::Op;

use super::state::Repair;
use crate::analysis::{Definitions, Marker, is_declaration};
use crate::edit::damage::Tidying;
use crate::module::view::{OpEntryPoint, OpExecutionMode};
use crate::module::{Id, Instruction};

impl Repair<'_> {
    pub(super) fn remove_leftovers(&self, instructions: &mut Vec<Instruction>) {
        loop {
            let defined = Definitions::new(instructions);
            let marked = Marker::new(instructions, &defined, |each, inside| self.may_go(each, inside)).marked;
            let is_gone = |id: Id| defined.index_of(id).map_or_else(|| self.was_defined(id), |at| !marked[at]);
            let entries: FxHashSet<Id> =
                instructions.iter().filter_map(OpEntryPoint::of).map(|entry| entry.function).collect();

            // A mode or decoration that goes may have been the last user of a constant.
            let mut frees_more = false;
            let mut marks = marked.iter();
            instructions.retain_mut(|instruction| {
                if marks.next() != Some(&true) {
                    return false;
                }
                let stays =
                    !self.has_lost_its_entry(instruction, &entries) && drop_weak_references(instruction, is_gone);
                frees_more |= !stays && instruction.needs().next().is_some();
                stays
            });
            if !frees_more {
                return;
            }
        }
    }

    fn has_lost_its_entry(&self, instruction: &Instruction, entries: &FxHashSet<Id>) -> bool {
        let Some(mode) = OpExecutionMode::of(instruction) else { return false };
        !entries.contains(&mode.entry) && self.base.users(mode.entry).any(|(_, user)| user.op == Op::EntryPoint)
    }

    fn may_go(&self, instruction: &Instruction, in_function: bool) -> bool {
        let Some(id) = instruction.id else { return false };
        let is_left_over = || {
            self.new.issued.contains(&id)
                || (self.tidying == Tidying::Thorough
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
    let weak = instruction.id_operands().filter(|operand| instruction.is_weak(operand.position));
    let stale: FxHashSet<usize> = weak.filter(|operand| is_gone(operand.id)).map(|operand| operand.position).collect();
    if stale.is_empty() {
        return true;
    }
    *instruction = match instruction.op {
        Op::EntryPoint | Op::GroupDecorate => instruction.without(|position| stale.contains(&position)),
        // Each target is followed by its member.
        Op::GroupMemberDecorate => instruction
            .without(|position| position > 0 && (stale.contains(&position) || stale.contains(&(position - 1)))),
        _ => return false,
    };
    instruction.operands.len() > 1
}
