//! Puts changed and new globals before their users, and merges those that became twins.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv::Op;

use super::state::Repair;
use crate::analysis::{Definitions, Walk};
use crate::module::view::OpTypeForwardPointer;
use crate::module::{Id, Instruction, InstructionRange, PerInstruction};

/// The first global with some content.
#[derive(Clone, Copy)]
struct Twin {
    id: Id,
    is_changed: bool,
}

impl Repair<'_> {
    pub(super) fn mend_globals(&mut self, instructions: &mut Vec<Instruction>) {
        let end = instructions.iter().position(|each| each.op == Op::Function).unwrap_or(instructions.len());
        if !instructions[..end].iter().any(|global| self.is_changed(global)) {
            return;
        }
        let mut globals = self.ordered(&instructions[..end]);
        assert_eq!(globals.len(), end, "ordering loses no global");
        self.merge_twins(&mut globals);
        instructions.splice(..end, globals);
        self.substitute(instructions);
    }

    fn is_changed(&self, global: &Instruction) -> bool {
        let Some(id) = global.id else { return false };
        self.damage.changed.contains(&id) || self.new.issued.contains(&id) || global.is_new()
    }

    fn ordered(&self, globals: &[Instruction]) -> Vec<Instruction> {
        let defined = Definitions::new(globals);
        let announced: FxHashSet<Id> =
            globals.iter().filter_map(OpTypeForwardPointer::of).map(|forward| forward.pointer).collect();
        let mut ordered = Vec::with_capacity(globals.len());
        let mut seen = PerInstruction::filled(false, globals.len());
        let mut stack: Vec<_> = InstructionRange::all(globals).iter().rev().map(Walk::Enter).collect();
        while let Some(step) = stack.pop() {
            match step {
                Walk::Enter(at) if seen[at] => {}
                Walk::Enter(at) => {
                    seen[at] = true;
                    stack.push(Walk::Leave(at));
                    // The sections before the types define nothing, and may name anything.
                    let Some(user) = globals[at].id else { continue };
                    for used in globals[at].needs().filter(|used| !announced.contains(used)) {
                        if let Some(definition) = defined.index_of(used)
                            && !seen[definition]
                            && !self.was_forward_reference(user, used)
                        {
                            stack.push(Walk::Enter(definition));
                        }
                    }
                }
                Walk::Leave(at) => ordered.push(globals[at].clone()),
            }
        }
        ordered
    }

    /// A forward reference that the input made is either allowed or the very bug.
    fn was_forward_reference(&self, user: Id, used: Id) -> bool {
        let (Some(at), Some(definition)) = (self.base.index_of(user), self.base.index_of(used)) else { return false };
        definition > at && self.base[at].mentions().any(|old| old == used)
    }

    fn merge_twins(&mut self, globals: &mut Vec<Instruction>) {
        let mut twins: FxHashMap<SmallVec<[u32; 8]>, Twin> = FxHashMap::default();
        globals.retain_mut(|global| {
            self.substitute_in(global);
            let Some(id) = global.id else { return true };
            if !is_known_by_content(global) {
                return true;
            }
            let content = [global.op as u32].into_iter().chain(global.ty).chain(global.operand_words());
            let is_changed = self.is_changed(global);
            let twin = *twins.entry(content.collect()).or_insert(Twin { id, is_changed });
            let merges = twin.id != id && (is_changed || twin.is_changed) && !self.needs_its_id(id);
            if merges {
                self.damage.substitutes.add(id, twin.id);
            }
            !merges
        });
    }

    /// Whether the id stands in words that cannot be changed.
    fn needs_its_id(&self, id: Id) -> bool {
        self.new.rules.is_pinned(id) || self.base.mentioning(id).any(|(_, user)| user.is_undecoded())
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
