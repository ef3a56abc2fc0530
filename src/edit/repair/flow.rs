//! Mends a function whose branches changed: prunes and joins blocks, fits returns, restores dominance.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::code::FunctionCode;
use super::state::Repair;
use crate::analysis::{Block, Turn, function_ranges};
use crate::module::{Id, Instruction, id};

impl Repair<'_> {
    pub(super) fn mend_flow(&mut self, instructions: &mut Vec<Instruction>) {
        if self.damage.reshaped.is_empty() && self.damage.loosened.is_empty() && self.damage.abandoned.is_empty() {
            return;
        }
        // Taken apart from the end, so that a huge function is never held more than twice.
        let mut pieces = Vec::new();
        for range in function_ranges(instructions).into_iter().rev() {
            if instructions[range].iter().any(|each| self.has_changed_flow(each)) {
                pieces.push(instructions.split_off(range.end.get()));
                let code = instructions.split_off(range.start.get());
                if code.len() > instructions.len() {
                    instructions.shrink_to_fit();
                }
                pieces.push(self.mend_function(code));
            }
        }
        instructions.reserve_exact(pieces.iter().map(Vec::len).sum());
        instructions.extend(pieces.into_iter().rev().flatten());
    }

    fn has_changed_flow(&self, instruction: &Instruction) -> bool {
        let sets = [&self.damage.reshaped, &self.damage.loosened, &self.damage.abandoned];
        matches!(instruction.op, Op::Function | Op::Label)
            && instruction.id.is_some_and(|id| sets.iter().any(|set| set.contains(&id)))
    }

    fn mend_function(&mut self, instructions: Vec<Instruction>) -> Vec<Instruction> {
        let mut code = FunctionCode::new(instructions, |label| self.stays_dead(label));
        if code.function.in_order().len() < code.function.blocks.len() {
            code.set(code.with_blocks(code.function.blocks.iter().filter(|block| block.root.is_some())));
        }
        self.fit_returns(&mut code);
        if let Some(mut mended) = self.mend_phis(&code) {
            self.substitute(&mut mended);
            code.set(mended);
        }
        code.set(self.join_blocks(&code));

        let was_in_order = || self.base.function(code.function.id).is_none_or(|old| old.dominators().match_layout);
        if !code.function.dominators().match_layout && was_in_order() {
            code.set(code.with_blocks(code.function.in_order()));
        }
        self.restore_dominance(&mut code);
        code.instructions
    }

    /// Code that was dead before the edits is not theirs to remove.
    fn stays_dead(&self, label: Id) -> bool {
        self.old_block(label).is_some_and(|old| old.block.label == label && old.block.starts_dead_code())
            && !self.damage.abandoned.contains(&label)
    }

    /// An edit's `OpReturn` gets a value if it needs one, and an `OpUnreachable` that is now reached returns.
    fn fit_returns(&mut self, code: &mut FunctionCode) {
        let result_type = code.instructions[code.function.range.start].ty;
        let returned = result_type.filter(|ty| self.base.definition(*ty).is_some_and(|ty| ty.op != Op::TypeVoid));
        for block in &code.function.blocks {
            let Some(at) = block.terminator else { continue };
            let end = &mut code.instructions[at];
            let needs_fitting = match end.op {
                Op::Return => end.is_new(),
                Op::Unreachable => self.is_newly_reached(block),
                _ => false,
            };
            if needs_fitting {
                *end = match returned {
                    Some(ty) => Instruction::statement(Op::ReturnValue, [id(self.want_stand_in(ty))]),
                    None => Instruction::statement(Op::Return, []),
                };
            }
        }
    }

    fn is_newly_reached(&self, block: &Block) -> bool {
        let was_cut_off = |old: &Block| old.turn > Turn::FIRST && old.predecessors.is_empty();
        !block.predecessors.is_empty() && self.old_block(block.label).is_some_and(|old| was_cut_off(old.block))
    }

    fn restore_dominance(&mut self, code: &mut FunctionCode) {
        let broken = code.function.undominated_uses(&code.instructions);
        if broken.is_empty() {
            return;
        }
        let values = code.instructions.iter().filter_map(Instruction::typed_id);
        let types: FxHashMap<Id, Id> = values.map(|value| (value.id, value.ty)).collect();
        for found in broken {
            if let Some(ty) = types.get(&found.operand.id)
                && !self.base.undominated().contains(&found.operand.id)
            {
                code.instructions[found.user].operands[found.operand.position].word = self.want_stand_in(*ty);
            }
        }
    }
}
