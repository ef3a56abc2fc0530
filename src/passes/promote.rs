//! Turns a local variable into values and phis, which take fewer words than its loads and stores.

use rustc_hash::FxHashMap;
use spirv::Op;

use crate::analysis::{Analysis, Block, Function};
use crate::edit::{Draft, Edit, Move, Risk, Substitutes};
use crate::module::view::{Incoming, OpLoad, OpStore};
use crate::module::{BlockIndex, Id, Instruction, PerBlock};

/// Each edit looks at every block, and the gain matters only in a function that is nearly reduced.
const MOST_BLOCKS: usize = 48;

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for function in module.functions.iter().filter(|function| (2..=MOST_BLOCKS).contains(&function.blocks.len())) {
        for (at, each) in module.instructions_in(function[BlockIndex::ENTRY].range) {
            if each.op == Op::Variable && each.id.is_some_and(|id| is_only_loaded_and_stored(module, id)) {
                edits.push(PROMOTE.at(at));
            }
        }
    }
    edits
}

fn is_only_loaded_and_stored(module: &Analysis, variable: Id) -> bool {
    let loads = |user| OpLoad::of(user).is_some_and(|load| load.pointer == variable);
    let stores = |user| OpStore::of(user).is_some_and(|store| store.pointer == variable);
    let users = || module.users(variable).map(|(_, user)| user);
    users().any(loads) && users().any(stores) && users().all(|user| loads(user) || stores(user))
}

/// The value of the variable throughout its function. Every block starts with a phi of its own, and those that say
/// nothing are then replaced.
struct Promotion<'a> {
    function: &'a Function,
    phis: PerBlock<Id>,
    at_end: PerBlock<Id>,
    same: Substitutes,
}

static PROMOTE: Move = Move::new("promote a variable", 0.5, Risk::Asks, |draft, site| {
    let module = draft.base;
    let (function, variable) = (module.function_at(site.at)?, module[site.at].id?);
    let ty = module.pointee(variable).filter(|ty| module.allows_undef(*ty))?;
    let initial = module.initializer(variable).unwrap_or_else(|| draft.new.global(Op::Undef, Some(ty), []));

    let phis: PerBlock<Id> = function.blocks.iter().map(|_| draft.new.fresh_id()).collect();
    let mut promotion = Promotion { function, at_end: phis.clone(), phis, same: Substitutes::default() };
    for (at, access) in module.users(variable) {
        let value = &mut promotion.at_end[function.block_at(at)?.index];
        match OpStore::of(access) {
            Some(store) => *value = store.object,
            None => promotion.same.add(access.id?, *value),
        }
        draft.delete(at);
    }
    promotion.drop_trivial_phis(initial);

    let mut wanted = Vec::new();
    for loaded in module.users(variable).filter_map(|(_, access)| access.id) {
        let value = promotion.same.resolve(loaded);
        wanted.push(value);
        draft.replace_uses(loaded, value);
    }
    promotion.insert_phis(draft, ty, wanted);
    draft.delete(site.at);
    Some(())
});

impl Promotion<'_> {
    fn incoming(&mut self, block: &Block) -> Vec<Incoming> {
        let parents = self.function.predecessors(block);
        parents
            .map(|parent| Incoming { value: self.same.resolve(self.at_end[parent.index]), parent: parent.label })
            .collect()
    }

    /// A phi is trivial if all its parents give one value, or the phi itself.
    fn drop_trivial_phis(&mut self, initial: Id) {
        loop {
            let known = self.same.count();
            for block in &self.function.blocks {
                let phi = self.phis[block.index];
                let mut values = self.incoming(block).into_iter().map(|pair| pair.value).filter(|value| *value != phi);
                let first = values.next().unwrap_or(initial);
                if values.all(|value| value == first) && !self.same.has(phi) {
                    self.same.add(phi, first);
                }
            }
            if self.same.count() == known {
                return;
            }
        }
    }

    /// Inserts the phis among `wanted`, and those that they need in turn.
    fn insert_phis(&mut self, draft: &mut Draft, ty: Id, mut wanted: Vec<Id>) {
        let mut waiting: FxHashMap<Id, &Block> = self.phis.iter().copied().zip(&self.function.blocks).collect();
        while let Some(value) = wanted.pop() {
            let Some(block) = waiting.remove(&value) else { continue };
            let pairs = self.incoming(block);
            wanted.extend(pairs.iter().map(|pair| pair.value));
            let phi = Instruction::value(Op::Phi, ty, value, pairs.into_iter().flat_map(Incoming::operands));
            draft.insert_before(block.range.start.next(), phi);
        }
    }
}
