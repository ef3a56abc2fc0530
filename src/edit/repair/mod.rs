//! Makes any set of edits a well-formed module. It touches only what those edits damaged.

mod flow;
mod globals;
mod phis;
mod references;
mod substitutes;
mod sweep;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Sweep;
use super::declarations::Declarations;
use crate::analysis::Analysis;
use crate::module::{Id, Module};
use substitutes::Substitutes;

/// What the edits did, beyond the instructions themselves.
#[derive(Default)]
pub struct Damage {
    pub substitutes: Substitutes,
    /// Results whose instruction is not what it was.
    pub changed: FxHashSet<Id>,
    /// Functions whose branches changed.
    pub reshaped: FxHashSet<Id>,
    /// Blocks whose way in changed.
    pub loosened: FxHashSet<Id>,
    pub abandoned: FxHashSet<Id>,
    pub released: FxHashSet<Id>,
    pub kept: FxHashSet<Id>,
}

struct Repair<'a> {
    base: &'a Analysis,
    new: Declarations<'a>,
    damage: Damage,
    sweep: Sweep,
    /// Fresh ids that are never defined, with their types: each asks for a stand-in.
    wanted: FxHashMap<Id, Id>,
}

pub fn repair(mut module: Module, new: Declarations, damage: Damage, sweep: Sweep) -> Module {
    let mut repair = Repair { base: new.base, new, damage, sweep, wanted: FxHashMap::default() };
    repair.new.place(&mut module);
    repair.substitute(&mut module.instructions);
    repair.mend_flow(&mut module.instructions);
    repair.mend_references(&mut module.instructions);
    repair.new.place(&mut module);
    repair.mend_globals(&mut module.instructions);
    repair.sweep_up(&mut module.instructions);

    let fresh = module.instructions.iter().filter_map(|each| each.id).filter(|id| repair.new.issued.contains(id));
    module.header.bound = fresh.fold(module.header.bound, |bound, id| bound.max(id + 1));
    module
}

impl Repair<'_> {
    fn want_stand_in(&mut self, ty: Id) -> Id {
        let id = self.new.fresh_id();
        self.wanted.insert(id, ty);
        id
    }

    /// Whether an id that is now undefined was made so by the edits, and not by the input.
    fn was_defined(&self, id: Id) -> bool {
        self.base.index_of(id).is_some() || self.new.issued.contains(&id)
    }
}
