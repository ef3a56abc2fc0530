//! Entry points: which there are, their stage and their interface lists.

use spirv::{Decoration, ExecutionModel, Op, StorageClass};

use super::functions::change_signature;
use super::{DELETE, part, part_chance, parts};
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::{Id, Instruction};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    let count = module.globals_of(Op::EntryPoint).count();
    for (at, entry) in module.globals_of(Op::EntryPoint) {
        edits.push(if count > 1 { DROP.at(at).removing() } else { DROP_LAST.at(at) });
        edits.push(DROP_BUT_KEEP_CODE.at(at));
        let Some(function) = module.function(entry.word(1)) else { continue };
        let calls = function.range.clone().filter(|at| module[*at].op == Op::FunctionCall);
        edits.extend(calls.map(|call| ENTER_CALLEE.at(call).other(at).removing()));
    }
    edits
}

pub fn stage(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, entry) in module.globals_of(Op::EntryPoint) {
        edits.extend(can_become_vertex(entry).then(|| VERTEX.at(at)));
        let count = superfluous(module, entry).len();
        edits.extend(parts(count).map(|number| UNLIST.at(at).number(number).chance(part_chance(number, 0.9))));
    }
    edits
}

fn can_become_vertex(entry: &Instruction) -> bool {
    ![ExecutionModel::Vertex as u32, ExecutionModel::Kernel as u32].contains(&entry.word(0))
}

/// A vertex shader needs no execution mode and no capability but `Shader`.
fn make_vertex(draft: &mut Draft, entry: usize) {
    draft.set_operand(entry, 0, ExecutionModel::Vertex as u32);
    let module = draft.base;
    module.mentioning(module[entry].word(1)).filter(|(_, user)| user.is_mode()).for_each(|(at, _)| draft.delete(at));
}

/// Gives a new input or output a location. A stage that has no plain ones becomes a vertex shader.
pub fn add_to_interface(draft: &mut Draft, variable: Id, class: StorageClass) -> Option<()> {
    /// Room for a matrix or a short array.
    const SPAN: u32 = 4;
    let module = draft.base;
    let (at, entry) = module.globals_of(Op::EntryPoint).next()?;
    if can_become_vertex(entry) && entry.word(0) != ExecutionModel::Fragment as u32 {
        make_vertex(draft, at);
    }
    // Two such edits would pick the same location, so each claims the entry point.
    draft.set_operand(at, 1, entry.word(1));
    let locations = module.globals_of(Op::Decorate).map(|(_, each)| each).filter(|each| {
        each.decoration() == Some(Decoration::Location as u32) && module.storage_class(each.word(0)) == Some(class)
    });
    let free = locations.map(|each| each.word(2).saturating_add(SPAN)).max().unwrap_or(0);
    draft.new.decorate(variable, Decoration::Location, Some(free));
    Some(())
}

/// The positions in the interface list of variables that the entry's own function does not use.
fn superfluous(module: &Analysis, entry: &Instruction) -> Vec<usize> {
    let code = module.function(entry.word(1)).map_or(0..0, |function| function.range.clone());
    let is_used_here = |id| {
        let users = module.mentions(id);
        users
            .get(users.partition_point(|at| (*at as usize) < code.start))
            .is_some_and(|at| code.contains(&(*at as usize)))
    };
    entry.ids().skip(1).filter(|(_, id)| !is_used_here(*id)).map(|(position, _)| position).collect()
}

static DROP: Move = Move::new("drop an entry point", 0.5, Risk::Asks, DELETE);

/// Only a module for linking may have none.
static DROP_LAST: Move = Move::new("drop the last entry point", 0.05, Risk::Guess, DELETE);

static DROP_BUT_KEEP_CODE: Move = Move::new("drop an entry point but not its code", 0.4, Risk::Guess, |draft, site| {
    draft.keep(draft.base[site.at].word(1));
    DELETE(draft, site)
});

static ENTER_CALLEE: Move = Move::new("make a callee the entry", 0.55, Risk::Asks, |draft, site| {
    let module = draft.base;
    let (old, callee) = (module[site.other].word(1), module.function(module[site.at].word(0))?);
    draft.set_operand(site.other, 1, callee.id);
    module.mentioning(old).filter(|(_, user)| user.is_mode()).for_each(|(at, _)| draft.set_operand(at, 0, callee.id));
    // Nothing may call an entry point.
    module.users(callee.id).filter(|(_, user)| user.op == Op::FunctionCall).for_each(|(at, _)| draft.delete(at));
    change_signature(draft, callee, &module[site.at], |_| true, true)
});

static VERTEX: Move = Move::new("make it a vertex shader", 0.8, Risk::Asks, |draft, site| {
    make_vertex(draft, site.at);
    Some(())
});

static UNLIST: Move = Move::new("shorten an interface list", 0.9, Risk::Asks, |draft, site| {
    let entry = &draft.base[site.at];
    let positions = superfluous(draft.base, entry);
    let chosen = &positions[part(positions.len(), site.number)];
    draft.replace(site.at, entry.without(|at| chosen.binary_search(&at).is_ok()));
    Some(())
});
