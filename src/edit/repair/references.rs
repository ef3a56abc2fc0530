//! Mends the uses of ids that are gone: a value gets a stand-in, anything else takes its user with it.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::state::Repair;
use crate::module::{Id, Instruction, Operand, Role};

/// What is known on the way through the module.
struct Available {
    defined: FxHashSet<Id>,
    /// The function that the walk is in.
    function: Option<Id>,
    stand_ins: FxHashMap<LostValue, Id>,
}

/// A value as one function misses it. A stand-in may be a local variable, so each function has its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LostValue {
    function: Id,
    id: Id,
}

impl Repair<'_> {
    pub(super) fn mend_references(&mut self, instructions: &mut Vec<Instruction>) {
        let defined = instructions.iter().filter_map(|each| each.id).collect();
        let mut available = Available { defined, function: None, stand_ins: FxHashMap::default() };
        // Definitions mostly come before uses, so one walk carries a loss through all its users.
        loop {
            let count = instructions.len();
            available.function = None;
            instructions.retain_mut(|instruction| self.mend_or_give_up(instruction, &mut available));
            if instructions.len() == count {
                return;
            }
        }
    }

    /// Whether the instruction stays.
    fn mend_or_give_up(&mut self, instruction: &mut Instruction, available: &mut Available) -> bool {
        match instruction.op {
            Op::Function => available.function = instruction.id,
            Op::FunctionEnd => available.function = None,
            _ => {}
        }
        if self.mend_uses(instruction, available).is_some() {
            return true;
        }
        if instruction.op == Op::ReturnValue || instruction.is_unknown_terminator {
            *instruction = Instruction::statement(Op::Unreachable, []);
        }
        // A function would fall apart without these.
        if instruction.is_terminator() || instruction.is_merge() || instruction.op == Op::Function {
            return true;
        }
        if let Some(id) = instruction.id {
            available.defined.remove(&id);
        }
        false
    }

    fn is_lost(&self, id: Id, available: &Available) -> bool {
        !available.defined.contains(&id) && self.was_defined(id)
    }

    /// `None` if something is lost that nothing can stand in for.
    fn mend_uses(&mut self, user: &mut Instruction, available: &mut Available) -> Option<()> {
        if user.ty.is_some_and(|ty| self.is_lost(ty, available)) {
            return None;
        }
        for position in 0..user.operands.len() {
            let Operand { word: used, role, .. } = user.operands[position];
            if !matches!(role, Role::Id | Role::Opaque) || !self.is_lost(used, available) {
                continue;
            }
            let ty = self.wanted.get(&used).copied().or(self.base.type_of(used));
            let ty = ty.map(|ty| self.damage.substitutes.resolve(ty)).filter(|ty| available.defined.contains(ty));
            let is_weak = role == Role::Id && user.is_weak(position);
            if role == Role::Opaque || (is_weak && self.new.rules.is_pinned(used)) {
                // The word cannot be changed, so its id has to be defined again.
                match ty.filter(|ty| self.base.allows_undef(*ty)) {
                    Some(ty) => self.new.placeholder(ty, used),
                    None if self.new.issued.contains(&used) => continue,
                    None => return None,
                }
                available.defined.insert(used);
            } else if !is_weak {
                if user.is_variable() {
                    return None;
                }
                let lost = LostValue { function: available.function?, id: used };
                user.operands[position].word = self.stand_in_for(lost, ty?, available)?;
            }
        }
        Some(())
    }

    fn stand_in_for(&mut self, lost: LostValue, ty: Id, available: &mut Available) -> Option<Id> {
        let known = available.stand_ins.get(&lost).copied();
        let stand_in = known.or_else(|| self.new.stand_in(ty, lost.function))?;
        available.stand_ins.insert(lost, stand_in);
        available.defined.insert(stand_in);
        Some(stand_in)
    }
}
