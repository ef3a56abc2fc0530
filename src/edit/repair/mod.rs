//! Makes any set of edits a well-formed module. It touches only what those edits damaged.

mod code;
mod continuations;
mod flow;
mod globals;
mod join;
mod leftovers;
mod phis;
mod references;
mod state;

use super::damage::{Damage, Tidying};
use super::declarations::Declarations;
use crate::module::Module;
use state::Repair;

pub fn repair(mut module: Module, new: Declarations, damage: Damage, tidying: Tidying) -> Module {
    let mut repair = Repair::new(new, damage, tidying);
    repair.new.place(&mut module);
    repair.substitute(&mut module.instructions);
    repair.mend_flow(&mut module.instructions);
    repair.mend_references(&mut module.instructions);
    repair.new.place(&mut module);
    repair.mend_globals(&mut module.instructions);
    repair.remove_leftovers(&mut module.instructions);
    repair.remove_orphaned_continuations(&mut module.instructions);

    let fresh = module.instructions.iter().filter_map(|each| each.id).filter(|id| repair.new.issued.contains(id));
    module.header.bound = fresh.fold(module.header.bound, |bound, id| bound.max(id + 1));
    module
}
