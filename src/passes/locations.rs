//! The inputs and outputs by which two stages meet, for a reduction that drops them from both at once.

use std::collections::BTreeSet;

use spirv::{Decoration, StorageClass};

use crate::analysis::Analysis;
use crate::edit::{Draft, Rules, Tidying};
use crate::module::{Instruction, Module};

/// The first location of each variable of this class that has one.
pub fn locations(module: &Module, class: StorageClass) -> BTreeSet<u32> {
    let module = Analysis::new(module.clone());
    module.global_instructions().filter_map(|(_, global)| first_location(&module, global, class)).collect()
}

/// The module without the variables that start at `location`, or their loads and stores. `None` if there is none.
pub fn without_location(module: &Module, class: StorageClass, location: u32) -> Option<Module> {
    let (module, rules) = (Analysis::new(module.clone()), Rules::default());
    let mut draft = Draft::new(&module, &rules);
    draft.delete_where(|each| first_location(&module, each, class) == Some(location));
    draft.commit().then(|| draft.finish(Tidying::Thorough))
}

/// A block may have its locations on its members.
fn first_location(module: &Analysis, variable: &Instruction, class: StorageClass) -> Option<u32> {
    if variable.variable_class() != Some(class) {
        return None;
    }
    let holders = module.type_tree(variable.ty?).into_iter().chain(variable.id);
    let decorations = holders.flat_map(|id| module.decorations_of_kind(id, Decoration::Location));
    decorations.filter_map(|(_, location)| location.value).min()
}
