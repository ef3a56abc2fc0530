//! Mends a function whose branches changed: prunes and joins blocks, fits returns, restores dominance.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::Repair;
use crate::analysis::{Block, Function, function_ranges};
use crate::module::{Id, Instruction, id};

fn analyse(code: &[Instruction]) -> Function {
    Function::new(code, 0..code.len(), |_| true)
}

/// The function with its blocks written by `write`.
pub(super) fn rewrite(
    code: &[Instruction],
    function: &Function,
    write: impl FnOnce(&mut Vec<Instruction>),
) -> Vec<Instruction> {
    let mut written = Vec::with_capacity(code.len());
    written.extend_from_slice(&code[..function.head().end]);
    write(&mut written);
    written.extend_from_slice(&code[function.blocks.last().map_or(code.len(), |block| block.range.end)..]);
    written
}

fn with_blocks<'a>(
    code: &[Instruction],
    function: &Function,
    blocks: impl Iterator<Item = &'a Block>,
) -> Vec<Instruction> {
    rewrite(code, function, |written| blocks.for_each(|block| written.extend_from_slice(&code[block.range.clone()])))
}

impl Repair<'_> {
    pub(super) fn mend_flow(&mut self, instructions: &mut Vec<Instruction>) {
        let Self { damage, .. } = &self;
        if damage.reshaped.is_empty() && damage.loosened.is_empty() && damage.abandoned.is_empty() {
            return;
        }
        // Taken apart from the end, so that a huge function is never held more than twice.
        let mut pieces = Vec::new();
        for range in function_ranges(instructions).into_iter().rev() {
            let sets = [&self.damage.reshaped, &self.damage.loosened, &self.damage.abandoned];
            let named = instructions[range.clone()].iter().filter(|each| matches!(each.op, Op::Function | Op::Label));
            if named.filter_map(|each| each.id).any(|id| sets.iter().any(|set| set.contains(&id))) {
                pieces.push(instructions.split_off(range.end));
                let code = instructions.split_off(range.start);
                if code.len() > instructions.len() {
                    instructions.shrink_to_fit();
                }
                pieces.push(self.mend_function(code));
            }
        }
        instructions.reserve_exact(pieces.iter().map(Vec::len).sum());
        instructions.extend(pieces.into_iter().rev().flatten());
    }

    fn mend_function(&mut self, mut code: Vec<Instruction>) -> Vec<Instruction> {
        let mut function = Function::new(&code, 0..code.len(), |label| self.stays_dead(label));
        if function.order.len() < function.blocks.len() {
            code = with_blocks(&code, &function, function.blocks.iter().filter(|block| block.root.is_some()));
            function = analyse(&code);
        }
        self.fit_returns(&mut code, &function);
        if let Some(mended) = self.mend_phis(&code, &function) {
            code = mended;
            self.substitute(&mut code);
            function = analyse(&code);
        }
        code = self.join_blocks(&code, &function);
        function = analyse(&code);

        let was_in_order = || self.base.function(function.id).is_none_or(|old| old.dominators().match_layout);
        if !function.dominators().match_layout && was_in_order() {
            code = with_blocks(&code, &function, function.order.iter().map(|index| &function.blocks[*index]));
            function = analyse(&code);
        }
        self.restore_dominance(&mut code, &function);
        code
    }

    pub(super) fn old_block(&self, label: Id) -> Option<(&Function, &Block)> {
        let (function, index) = self.base.block_at(self.base.index_of(label)?)?;
        Some((function, &function.blocks[index]))
    }

    /// Code that was dead before the edits is not theirs to remove.
    fn stays_dead(&self, label: Id) -> bool {
        let starts_dead_code = |(function, block): (&Function, &Block)| {
            block.root.is_some_and(|root| root != 0 && function.blocks[root].label == label)
        };
        self.old_block(label).is_some_and(starts_dead_code) && !self.damage.abandoned.contains(&label)
    }

    /// An edit's `OpReturn` gets a value if it needs one, and an `OpUnreachable` that is now reached returns.
    fn fit_returns(&mut self, code: &mut [Instruction], function: &Function) {
        let returned = code[0].ty.filter(|ty| self.base.definition(*ty).is_some_and(|ty| ty.op != Op::TypeVoid));
        for block in &function.blocks {
            let Some(end) = block.terminator.map(|at| &mut code[at]) else { continue };
            let is_newly_reached = || {
                !block.predecessors.is_empty()
                    && self
                        .old_block(block.label)
                        .is_some_and(|(_, old)| old.position > 0 && old.predecessors.is_empty())
            };
            if (end.op == Op::Return && end.serial == Instruction::NEW)
                || (end.op == Op::Unreachable && is_newly_reached())
            {
                *end = match returned {
                    Some(ty) => Instruction::statement(Op::ReturnValue, [id(self.want_stand_in(ty))]),
                    None => Instruction::statement(Op::Return, []),
                };
            }
        }
    }

    fn join_blocks(&mut self, code: &[Instruction], function: &Function) -> Vec<Instruction> {
        let blocks = &function.blocks;
        let is_loop = |block: &Block| block.continue_target.is_some();
        let end_op = |block: &Block| block.terminator.map(|at| code[at].op);
        // In `order`, the only predecessor of a block comes before it.
        let mut heads: Vec<usize> = (0..blocks.len()).collect();
        let mut followers = vec![None; blocks.len()];
        for &index in &function.order {
            let block = &blocks[index];
            let [before] = block.predecessors[..] else { continue };
            let fits_header =
                block.merge.is_none() && matches!(end_op(block), Some(Op::Branch | Op::BranchConditional));
            let may_join = self.damage.loosened.contains(&block.label)
                && blocks[before].position < block.position
                && end_op(&blocks[before]) == Some(Op::Branch)
                && !(block.is_structural || is_loop(block) || self.new.rules.is_pinned(block.label))
                && (fits_header || blocks[heads[before]].merge.is_none())
                && code[block.range.clone()].iter().all(|each| each.op != Op::Phi);
            if may_join {
                heads[index] = heads[before];
                followers[before] = Some(index);
            }
        }
        let mut joined = rewrite(code, function, |written| {
            for head in (0..blocks.len()).filter(|index| heads[*index] == *index) {
                let loop_merge = blocks[head].merge_instruction.filter(|_| followers[head].is_some());
                for index in std::iter::successors(Some(head), |index| followers[*index]) {
                    let block = &blocks[index];
                    for at in block.range.clone().skip(usize::from(index != head)).filter(|at| Some(*at) != loop_merge)
                    {
                        match (Some(at) == block.terminator, followers[index]) {
                            (true, Some(_)) => {}
                            (true, None) => {
                                written.extend(loop_merge.into_iter().chain([at]).map(|at| code[at].clone()))
                            }
                            (false, _) => written.push(code[at].clone()),
                        }
                    }
                }
            }
        });
        for phi in joined.iter_mut().filter(|each| each.op == Op::Phi) {
            for parent in phi.operands.iter_mut().skip(1).step_by(2) {
                parent.word = function.block(parent.word).map_or(parent.word, |index| blocks[heads[index]].label);
            }
        }
        joined
    }

    fn restore_dominance(&mut self, code: &mut [Instruction], function: &Function) {
        let broken = function.undominated_uses(code);
        if broken.is_empty() {
            return;
        }
        let types: FxHashMap<Id, Id> = code.iter().filter_map(Instruction::result).collect();
        for (at, position) in broken {
            let used = code[at].word(position);
            if let Some(ty) = types.get(&used).filter(|_| !self.base.undominated().contains(&used)) {
                code[at].operands[position].word = self.want_stand_in(*ty);
            }
        }
    }
}
