//! Gives each phi exactly the parents that its block now has.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::code::FunctionCode;
use super::state::Repair;
use crate::analysis::{Block, Function, Turn};
use crate::edit::damage::Tidying;
use crate::module::view::Incoming;
use crate::module::{Id, Instruction};

fn is_phi(instruction: &Instruction) -> bool {
    instruction.op == Op::Phi
}

fn parents(function: &Function, block: &Block) -> Vec<Id> {
    function.predecessors(block).map(|parent| parent.label).collect()
}

impl Repair<'_> {
    /// `None` if there is no phi to mend.
    pub(super) fn mend_phis(&mut self, code: &FunctionCode) -> Option<Vec<Instruction>> {
        if !code.instructions.iter().any(is_phi) {
            return None;
        }
        let function = &code.function;
        let mut turns = FxHashMap::default();
        for block in &function.blocks {
            turns.extend(code.of(block).iter().filter_map(|each| Some((each.id?, block.turn))));
        }
        Some(code.rewritten(|written| {
            for block in &function.blocks {
                let is_damaged = code.of(block).iter().any(is_phi) && self.way_in_changed(function, block);
                for instruction in code.of(block) {
                    if is_damaged && is_phi(instruction) {
                        written.extend(self.mend_phi(instruction, function, block, &turns));
                    } else {
                        written.push(instruction.clone());
                    }
                }
            }
        }))
    }

    fn way_in_changed(&self, function: &Function, block: &Block) -> bool {
        self.damage.loosened.contains(&block.label)
            || self
                .old_block(block.label)
                .is_none_or(|old| parents(old.function, old.block) != parents(function, block))
    }

    /// The mended phi, unless it can go. `turns` says when each surviving local value is computed.
    fn mend_phi(
        &mut self,
        phi: &Instruction,
        function: &Function,
        block: &Block,
        turns: &FxHashMap<Id, Turn>,
    ) -> Option<Instruction> {
        let result = phi.typed_id()?;
        let parents = parents(function, block);
        if parents.is_empty() {
            return None;
        }
        let current: FxHashSet<Id> = parents.iter().copied().collect();
        let (mut pairs, unclaimed): (Vec<Incoming>, Vec<Incoming>) =
            Incoming::all(phi).partition(|pair| current.contains(&pair.parent));
        let is_computed_earlier = |value: &Id| turns.get(value).is_some_and(|turn| *turn < block.turn);
        // A new parent takes over the value of one that is gone.
        let inherited = unclaimed
            .iter()
            .map(|pair| pair.value)
            .find(|value| !turns.contains_key(value) || is_computed_earlier(value));

        if parents.len() == 1 && self.tidying == Tidying::Thorough {
            // Where arms were laid end to end, a computed value from any of them keeps more alive than a constant.
            let own = pairs.first().map(|pair| pair.value);
            let others = unclaimed.iter().filter(|pair| function.block(pair.parent).is_some()).map(|pair| pair.value);
            let computed = own.into_iter().chain(others).find(is_computed_earlier);
            if let Some(value) = computed.or(own).or(inherited) {
                self.damage.substitutes.add(result.id, value);
            }
            return None;
        }
        let served: FxHashSet<Id> = pairs.iter().map(|pair| pair.parent).collect();
        for parent in parents.into_iter().filter(|parent| !served.contains(parent)) {
            pairs.push(Incoming { value: inherited.unwrap_or_else(|| self.want_stand_in(result.ty)), parent });
        }
        Some(phi.with_operands(pairs.into_iter().flat_map(Incoming::operands)))
    }
}
