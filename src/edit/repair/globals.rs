//! Puts changed and new globals before their users, and merges those that became twins.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv::Op;

use super::Repair;
use crate::analysis::Definitions;
use crate::module::{Id, Instruction};

impl Repair<'_> {
    pub(super) fn mend_globals(&mut self, instructions: &mut Vec<Instruction>) {
        let end = instructions.iter().position(|each| each.op == Op::Function).unwrap_or(instructions.len());
        if !instructions[..end].iter().any(|global| self.is_changed(global)) {
            return;
        }
        let mut globals = self.ordered(&instructions[..end]);
        self.merge_twins(&mut globals);
        instructions.splice(..end, globals);
        self.substitute(instructions);
    }

    fn is_changed(&self, global: &Instruction) -> bool {
        global.id.is_some_and(|id| self.damage.changed.contains(&id) || self.new.issued.contains(&id))
            || (global.id.is_some() && global.serial == Instruction::NEW)
    }

    fn ordered(&self, globals: &[Instruction]) -> Vec<Instruction> {
        let defined = Definitions::new(globals);
        let announced: FxHashSet<Id> =
            globals.iter().filter(|each| each.op == Op::TypeForwardPointer).map(|each| each.word(0)).collect();
        // A forward reference that the input made is either allowed or the very bug.
        let was_forward = |user: &Instruction, used: Id| {
            let places = user.id.and_then(|id| self.base.index_of(id)).zip(self.base.index_of(used));
            places.is_some_and(|(at, later)| later > at && self.base[at].mentions().any(|old| old == used))
        };
        let mut ordered = Vec::with_capacity(globals.len());
        let mut seen = vec![false; globals.len()];
        let mut stack: Vec<(usize, bool)> = (0..globals.len()).rev().map(|at| (at, false)).collect();
        while let Some((at, is_ready)) = stack.pop() {
            let global = &globals[at];
            if is_ready {
                ordered.push(global.clone());
            } else if !std::mem::replace(&mut seen[at], true) {
                stack.push((at, true));
                // Sections before the types may name anything.
                for used in global.needs().filter(|used| global.id.is_some() && !announced.contains(used)) {
                    let definition = defined.index_of(used).filter(|at| !seen[*at]);
                    stack.extend(definition.filter(|_| !was_forward(global, used)).map(|at| (at, false)));
                }
            }
        }
        ordered
    }

    fn merge_twins(&mut self, globals: &mut Vec<Instruction>) {
        let mut first_of_kind: FxHashMap<SmallVec<[u32; 8]>, (Id, bool)> = FxHashMap::default();
        globals.retain_mut(|global| {
            self.substitute_in(global);
            let Some(id) = global.id.filter(|_| is_known_by_content(global)) else { return true };
            let content =
                [global.op as u32, global.ty.unwrap_or(0)].into_iter().chain(global.operands.iter().map(|o| o.word));
            let is_changed = self.is_changed(global);
            let (twin, twin_is_changed) = *first_of_kind.entry(content.collect()).or_insert((id, is_changed));
            let is_held =
                || self.new.rules.is_pinned(id) || self.base.mentioning(id).any(|(_, user)| user.is_undecoded());
            let merges = twin != id && (is_changed || twin_is_changed) && !is_held();
            if merges {
                self.damage.substitutes.add(id, twin);
            }
            !merges
        });
    }
}

fn is_known_by_content(global: &Instruction) -> bool {
    use Op::*;
    match global.op {
        TypeStruct | TypeArray | TypeRuntimeArray => false,
        Undef | String | Constant | ConstantTrue | ConstantFalse | ConstantNull | ConstantComposite => true,
        _ => global.is_type(),
    }
}
