//! What the module itself leaves unused or gets wrong, which the repair step must not take for damage.

use rustc_hash::FxHashSet;
use spirv::{Decoration, Op};

use super::liveness::{Marker, is_declaration};
use super::structure::Analysis;
use crate::module::{Id, Instruction};

impl Analysis {
    /// Whether a declaration takes effect with no user, as the constant that gives the workgroup size does.
    pub fn acts_unused(&self, declaration: &Instruction) -> bool {
        matches!(declaration.op, Op::ConstantComposite | Op::SpecConstantComposite)
            && declaration.id.is_some_and(|id| self.is_decorated(id, Decoration::BuiltIn))
    }

    /// The declarations that nothing needs, and one from each cycle that nothing outside it needs.
    pub fn orphans(&self) -> &FxHashSet<Id> {
        self.caches.orphans.get_or_init(|| {
            let declares = |instruction: &Instruction, in_function| {
                is_declaration(instruction, in_function) && !self.acts_unused(instruction)
            };
            let mut marker = Marker::new(&self.module.instructions, &self.definitions, declares);
            let mut orphans = FxHashSet::default();
            // What has a user is an orphan only if it is still unmarked once all without users are marked.
            for takes_cycles in [false, true] {
                for (at, instruction) in self.instructions() {
                    let Some(id) = instruction.id else { continue };
                    if !marker.marked[at]
                        && (takes_cycles || !self.is_used(id))
                        && declares(instruction, self.function_at(at).is_some())
                    {
                        orphans.insert(id);
                        marker.mark(vec![at]);
                    }
                }
            }
            orphans
        })
    }

    /// The values that an invalid module uses where their definitions do not dominate.
    pub fn undominated(&self) -> &FxHashSet<Id> {
        self.caches.undominated.get_or_init(|| {
            let uses = self.functions.iter().flat_map(|function| function.undominated_uses(&self.module.instructions));
            uses.map(|found| found.operand.id).collect()
        })
    }
}
