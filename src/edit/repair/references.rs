//! Mends the uses of ids that are gone: a value gets a stand-in, anything else takes its user with it.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::Repair;
use crate::module::{Id, Instruction, Role};

impl Repair<'_> {
    pub(super) fn mend_references(&mut self, instructions: &mut Vec<Instruction>) {
        let mut defined: FxHashSet<Id> = instructions.iter().filter_map(|each| each.id).collect();
        let mut stand_ins = FxHashMap::default();
        // Definitions mostly come before uses, so one sweep carries a loss through all its users.
        loop {
            let count = instructions.len();
            let mut function = None;
            instructions.retain_mut(|instruction| {
                match instruction.op {
                    Op::Function => function = instruction.id,
                    Op::FunctionEnd => function = None,
                    _ => {}
                }
                let holds = self.mend_uses(instruction, function, &mut defined, &mut stand_ins);
                if !holds && instruction.op == Op::ReturnValue {
                    *instruction = Instruction::statement(Op::Unreachable, []);
                }
                let is_frame = instruction.is_terminator() || instruction.is_merge() || instruction.op == Op::Function;
                if let Some(id) = instruction.id.filter(|_| !holds && !is_frame) {
                    defined.remove(&id);
                }
                holds || is_frame
            });
            if instructions.len() == count {
                return;
            }
        }
    }

    /// Whether the instruction can stay.
    fn mend_uses(
        &mut self,
        user: &mut Instruction,
        function: Option<Id>,
        defined: &mut FxHashSet<Id>,
        stand_ins: &mut FxHashMap<(Id, Id), Id>,
    ) -> bool {
        if user.ty.is_some_and(|ty| !defined.contains(&ty) && self.was_defined(ty)) {
            return false;
        }
        for position in 0..user.operands.len() {
            let (used, role) = (user.operands[position].word, user.operands[position].role);
            if !matches!(role, Role::Id | Role::Opaque) || defined.contains(&used) || !self.was_defined(used) {
                continue;
            }
            let ty = self.wanted.get(&used).copied().or(self.base.type_of(used));
            let ty = ty.map(|ty| self.damage.substitutes.resolve(ty)).filter(|ty| defined.contains(ty));
            let is_weak = role == Role::Id && user.is_weak(position);
            if role == Role::Opaque || (is_weak && self.new.rules.is_pinned(used)) {
                match ty.filter(|ty| self.base.allows_undef(*ty)) {
                    Some(ty) => self.new.placeholder(ty, used),
                    None if self.new.issued.contains(&used) => continue,
                    None => return false,
                }
                defined.insert(used);
            } else if !is_weak {
                let Some((function, ty)) = function.zip(ty).filter(|_| !user.is_variable()) else { return false };
                let known = stand_ins.get(&(function, used)).copied();
                let Some(stand_in) = known.or_else(|| self.new.stand_in(ty, function)) else { return false };
                stand_ins.insert((function, used), stand_in);
                defined.insert(stand_in);
                user.operands[position].word = stand_in;
            }
        }
        true
    }
}
