//! Gives each phi exactly the parents that its block now has.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::Repair;
use super::flow::rewrite;
use crate::analysis::{Block, Function};
use crate::edit::Sweep;
use crate::module::{Id, Instruction, id};

impl Repair<'_> {
    /// `None` if there is no phi to mend.
    pub(super) fn mend_phis(&mut self, code: &[Instruction], function: &Function) -> Option<Vec<Instruction>> {
        code.iter().find(|each| each.op == Op::Phi)?;
        let mut positions = FxHashMap::default();
        for block in &function.blocks {
            positions.extend(code[block.range.clone()].iter().filter_map(|each| Some((each.id?, block.position))));
        }
        Some(rewrite(code, function, |written| {
            for block in &function.blocks {
                let instructions = &code[block.range.clone()];
                let is_damaged =
                    instructions.iter().any(|each| each.op == Op::Phi) && self.way_in_changed(function, block);
                for instruction in instructions {
                    written.extend(match instruction.op {
                        Op::Phi if is_damaged => self.mend_phi(instruction, function, block, &positions),
                        _ => Some(instruction.clone()),
                    });
                }
            }
        }))
    }

    fn way_in_changed(&self, function: &Function, block: &Block) -> bool {
        let parents = |function: &Function, block: &Block| -> Vec<Id> {
            block.predecessors.iter().map(|index| function.blocks[*index].label).collect()
        };
        self.damage.loosened.contains(&block.label)
            || self.old_block(block.label).is_none_or(|(owner, old)| parents(owner, old) != parents(function, block))
    }

    /// `positions` says in which block, by its place in the order, each surviving local value is defined.
    fn mend_phi(
        &mut self,
        phi: &Instruction,
        function: &Function,
        block: &Block,
        positions: &FxHashMap<Id, usize>,
    ) -> Option<Instruction> {
        let (result, ty) = phi.result()?;
        let parents: Vec<Id> = block.predecessors.iter().map(|index| function.blocks[*index].label).collect();
        let current: FxHashSet<Id> = parents.iter().copied().collect();
        let mut pairs: Vec<(Id, Id)> = phi.operands.chunks_exact(2).map(|pair| (pair[0].word, pair[1].word)).collect();
        let comes_earlier = |value: Id| positions.get(&value).map(|position| *position < block.position);
        let unclaimed: Vec<(Id, Id)> = pairs.extract_if(.., |(_, parent)| !current.contains(parent)).collect();
        let inherited = unclaimed.iter().map(|(value, _)| *value).find(|value| comes_earlier(*value) != Some(false));

        if parents.len() <= 1 && self.sweep == Sweep::Thorough || parents.is_empty() {
            // Where arms were laid end to end, a computed value from any of them keeps more alive than a constant.
            let own = pairs.first().map(|(value, _)| *value);
            let others =
                unclaimed.iter().filter(|(_, parent)| function.block(*parent).is_some()).map(|(value, _)| *value);
            let computed = own.into_iter().chain(others).find(|value| comes_earlier(*value) == Some(true));
            if let Some(value) = computed.or(own).or(inherited).filter(|_| !parents.is_empty()) {
                self.damage.substitutes.add(result, value);
            }
            return None;
        }
        let served: FxHashSet<Id> = pairs.iter().map(|(_, parent)| *parent).collect();
        for parent in parents.into_iter().filter(|parent| !served.contains(parent)) {
            pairs.push((inherited.unwrap_or_else(|| self.want_stand_in(ty)), parent));
        }
        Some(phi.with_operands(pairs.into_iter().flat_map(|(value, parent)| [id(value), id(parent)])))
    }
}
