//! Inputs, outputs and resources that a tool has put in another place.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::mem::discriminant;

use crate::analysis::Names;
use crate::analysis::interface::{Binding, Interface, SlotPlace, StageVariable};
use crate::module::{Id, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Position {
    Input(u32),
    Output(u32),
    Descriptor(Binding),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moved {
    from: Position,
    to: Position,
}

impl fmt::Display for Moved {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let place = |position| match position {
            Position::Input(location) | Position::Output(location) => format!("location {location}"),
            Position::Descriptor(binding) => format!("binding {binding}"),
        };
        let what = match self.from {
            Position::Input(_) => "input",
            Position::Output(_) => "output",
            Position::Descriptor(_) => "resource",
        };
        write!(out, "the {what} at {} has moved to {}", place(self.from), place(self.to))
    }
}

/// Each position of each variable, and whether the code uses that variable.
fn positions(interface: &Interface) -> Vec<(Id, Position, bool)> {
    let of_stage = |variable: &StageVariable, position: fn(u32) -> Position| -> Vec<_> {
        let located =
            |place| if let SlotPlace::Location { location, .. } = place { Some(position(location)) } else { None };
        variable
            .slots
            .iter()
            .filter_map(|slot| Some((variable.variable, located(slot.place)?, variable.used)))
            .collect()
    };
    let inputs = interface.inputs.iter().flat_map(|input| of_stage(input, Position::Input));
    let outputs = interface.outputs.iter().flat_map(|output| of_stage(output, Position::Output));
    let descriptors =
        interface.descriptors.iter().map(|each| (each.variable, Position::Descriptor(each.binding), each.used));
    inputs.chain(outputs).chain(descriptors).collect()
}

fn used_positions(interface: &Interface) -> BTreeSet<Position> {
    positions(interface).into_iter().filter(|(.., is_used)| *is_used).map(|(_, position, _)| position).collect()
}

/// The first position of each used variable, by its name. A name that several have leads nowhere.
fn by_name(module: &Module, interface: &Interface) -> BTreeMap<String, Option<(Id, Position)>> {
    let (names, mut found) = (Names::of(module), BTreeMap::new());
    for (variable, position, _) in positions(interface).into_iter().filter(|(.., is_used)| *is_used) {
        if let Some(name) = names.get(variable) {
            let first = found.entry(name.to_owned()).or_insert(Some((variable, position)));
            *first = first.filter(|(earlier, _)| *earlier == variable);
        }
    }
    found
}

/// Something has moved if it keeps its name in another place, or if one place has come into use as another went out of it.
pub fn first_moved(original: (&Module, &Interface), compiled: (&Module, &Interface)) -> Option<Moved> {
    let moved = |from: Position, to: Position| {
        (from != to && discriminant(&from) == discriminant(&to)).then_some(Moved { from, to })
    };
    let new_names = by_name(compiled.0, compiled.1);
    let mut old_names = by_name(original.0, original.1).into_iter();
    if let Some(moved) = old_names.find_map(|(name, old)| moved(old?.1, (*new_names.get(&name)?)?.1)) {
        return Some(moved);
    }
    // To use another variable that was there all along is a fault in the code, and no move.
    let declared: BTreeSet<Position> = positions(original.1).into_iter().map(|(_, position, _)| position).collect();
    let (old, new) = (used_positions(original.1), used_positions(compiled.1));
    old.difference(&new).find_map(|from| new.difference(&declared).find_map(|to| moved(*from, *to)))
}
