//! Turns a local variable into values and phis, which take fewer words than its loads and stores.

use rustc_hash::FxHashMap;
use spirv::Op;

use crate::analysis::{Analysis, Function};
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::{Id, Instruction, id};

/// Each edit looks at every block, and the gain matters only in a function that is nearly reduced.
const MOST_BLOCKS: usize = 48;

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let small = module.functions.iter().filter(|function| (2..=MOST_BLOCKS).contains(&function.blocks.len()));
    let variables =
        small.flat_map(|function| function.blocks[0].range.clone()).filter(|at| module[*at].op == Op::Variable);
    let is_plain = |variable: Id| {
        let has = |op| module.users(variable).any(|(_, user)| user.op == op);
        let is_access = |user: &Instruction| matches!(user.op, Op::Load | Op::Store) && user.word(0) == variable;
        has(Op::Load) && has(Op::Store) && module.users(variable).all(|(_, user)| is_access(user))
    };
    variables.filter(|at| module[*at].id.is_some_and(is_plain)).map(|at| PROMOTE.at(at)).collect()
}

static PROMOTE: Move = Move::new("promote a variable", 0.5, Risk::Asks, |draft, site| {
    let module = draft.base;
    let (function, (variable, pointer)) = (module.function_at(site.at)?, module[site.at].result()?);
    let ty = Some(module.pointer(pointer)?.1).filter(|ty| module.allows_undef(*ty))?;
    let initial =
        module[site.at].operands.get(1).map_or_else(|| draft.new.global(Op::Undef, Some(ty), []), |value| value.word);

    // Every block starts with a phi of its own; those that say nothing are then replaced.
    let phis: Vec<Id> = function.blocks.iter().map(|_| draft.new.fresh_id()).collect();
    let mut at_end = phis.clone();
    let mut same = FxHashMap::default();
    for (at, access) in module.users(variable) {
        let value = &mut at_end[function.block_at(at)?];
        match access.id {
            Some(loaded) => alias(&mut same, loaded, *value),
            None => *value = access.word(1),
        }
        draft.delete(at);
    }
    drop_trivial_phis(function, &phis, &at_end, initial, &mut same);

    let mut wanted = Vec::new();
    for loaded in module.users(variable).filter_map(|(_, access)| access.id) {
        wanted.push(resolve(&same, loaded));
        draft.replace_uses(loaded, resolve(&same, loaded));
    }
    insert_phis(draft, function, ty, wanted, &phis, |block| resolve(&same, at_end[block]));
    draft.delete(site.at);
    Some(())
});

fn resolve(same: &FxHashMap<Id, Id>, value: Id) -> Id {
    std::iter::successors(Some(value), |id| same.get(id).copied()).last().unwrap_or(value)
}

fn alias(same: &mut FxHashMap<Id, Id>, old: Id, new: Id) {
    let new = resolve(same, new);
    if new != old {
        same.insert(old, new);
    }
}

/// A phi is trivial if all its parents give one value, or the phi itself.
fn drop_trivial_phis(function: &Function, phis: &[Id], at_end: &[Id], initial: Id, same: &mut FxHashMap<Id, Id>) {
    loop {
        let known = same.len();
        for (block, phi) in function.blocks.iter().zip(phis) {
            let mut incoming =
                block.predecessors.iter().map(|parent| resolve(same, at_end[*parent])).filter(|value| value != phi);
            let first = incoming.next().unwrap_or(initial);
            if incoming.all(|value| value == first) && !same.contains_key(phi) {
                alias(same, *phi, first);
            }
        }
        if same.len() == known {
            return;
        }
    }
}

/// Inserts the phis among `wanted`, and those that they need in turn.
fn insert_phis(
    draft: &mut Draft,
    function: &Function,
    ty: Id,
    mut wanted: Vec<Id>,
    phis: &[Id],
    at_end: impl Fn(usize) -> Id,
) {
    let mut waiting: FxHashMap<Id, usize> = phis.iter().copied().zip(0..).collect();
    while let Some(value) = wanted.pop() {
        let Some(block) = waiting.remove(&value).map(|index| &function.blocks[index]) else { continue };
        wanted.extend(block.predecessors.iter().map(|parent| at_end(*parent)));
        let pairs =
            block.predecessors.iter().flat_map(|parent| [id(at_end(*parent)), id(function.blocks[*parent].label)]);
        draft.insert_before(block.range.start + 1, Instruction::value(Op::Phi, ty, value, pairs));
    }
}
