//! Entry points: which there are, their stage and their interface lists.

use spirv::{Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::pass::DELETE;
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::view::{OpDecorate, OpEntryPoint};
use crate::module::{Id, Instruction, InstructionIndex, id, literal};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    let count = module.entry_points().count();
    for (at, _) in module.entry_points() {
        edits.push(if count > 1 { DROP.at(at).removing() } else { DROP_LAST.at(at) });
        edits.push(DROP_BUT_KEEP_CODE.at(at));
    }
    edits
}

pub fn stage(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, entry) in module.entry_points() {
        if can_become_vertex(entry) {
            edits.push(VERTEX.at(at));
        }
        edits.extend(UNLIST.on_parts(at, superfluous(module, &module[at]).len()));
    }
    edits
}

/// For a tool that takes no vertex shader as plain as ours. A fragment shader's one mode is the shortest.
pub fn second_best_stage(module: &Analysis) -> Vec<Edit> {
    let others = module
        .entry_points()
        .filter(|(_, entry)| can_become_vertex(*entry) && entry.model != ExecutionModel::Fragment as u32);
    others.map(|(at, _)| FRAGMENT.at(at)).collect()
}

fn can_become_vertex(entry: OpEntryPoint) -> bool {
    ![ExecutionModel::Vertex as u32, ExecutionModel::Kernel as u32].contains(&entry.model)
}

fn modes(module: &Analysis, entry: OpEntryPoint) -> impl Iterator<Item = InstructionIndex> {
    module.mentioning(entry.function).filter(|(_, user)| user.is_mode()).map(|(at, _)| at)
}

/// A vertex shader needs no execution mode and no capability but `Shader`.
fn make_vertex(draft: &mut Draft, at: InstructionIndex) -> Option<()> {
    draft.set_operand(at, OpEntryPoint::MODEL, ExecutionModel::Vertex as u32);
    for mode in modes(draft.base, OpEntryPoint::of(&draft.base[at])?) {
        draft.delete(mode);
    }
    Some(())
}

/// Gives a new input or output a location. A stage that has no plain ones becomes a vertex shader.
pub fn add_to_interface(draft: &mut Draft, variable: Id, class: StorageClass) -> Option<()> {
    /// Room for a matrix or a short array.
    const SPAN: u32 = 4;
    let module = draft.base;
    let (at, entry) = module.entry_points().next()?;
    if can_become_vertex(entry) && entry.model != ExecutionModel::Fragment as u32 {
        make_vertex(draft, at)?;
    }
    // Two such edits would pick the same location, so each claims the entry point.
    draft.set_operand(at, OpEntryPoint::FUNCTION, entry.function);
    let decorations = module.globals_of(Op::Decorate).filter_map(|(_, each)| OpDecorate::of(each));
    let locations =
        decorations.filter(|each| each.is(Decoration::Location) && module.storage_class(each.target) == Some(class));
    let free = locations.filter_map(|each| each.value).max().map_or(0, |last| last.saturating_add(SPAN));
    draft.new.decorate(variable, Decoration::Location, Some(free));
    Some(())
}

/// The positions in the interface list of variables that the entry's own function does not use.
fn superfluous(module: &Analysis, entry: &Instruction) -> Vec<usize> {
    let function = OpEntryPoint::of(entry).and_then(|entry| module.function(entry.function));
    let code = function.map(|function| function.range).unwrap_or_default();
    let is_used_here = |id| {
        let users = module.mentions(id);
        users.get(users.partition_point(|at| *at < code.start)).is_some_and(|at| code.contains(*at))
    };
    entry.listed_variables().filter(|listed| !is_used_here(listed.id)).map(|listed| listed.position).collect()
}

static DROP: Move = Move::new("drop an entry point", 0.5, Risk::Asks, DELETE);

/// Only a module for linking may have none.
static DROP_LAST: Move = Move::new("drop the last entry point", 0.05, Risk::Guess, DELETE);

static DROP_BUT_KEEP_CODE: Move = Move::new("drop an entry point but not its code", 0.4, Risk::Guess, |draft, site| {
    draft.keep(OpEntryPoint::of(&draft.base[site.at])?.function);
    DELETE(draft, site)
});

static VERTEX: Move = Move::new("make it a vertex shader", 0.8, Risk::Asks, |draft, site| make_vertex(draft, site.at));

static FRAGMENT: Move = Move::new("make it a fragment shader", 0.5, Risk::Asks, |draft, site| {
    let module = draft.base;
    let entry = OpEntryPoint::of(&module[site.at])?;
    draft.set_operand(site.at, OpEntryPoint::MODEL, ExecutionModel::Fragment as u32);
    let origin = [id(entry.function), literal(ExecutionMode::OriginUpperLeft as u32)];
    draft.insert_before(modes(module, entry).next()?, Instruction::statement(Op::ExecutionMode, origin));
    modes(module, entry).for_each(|mode| draft.delete(mode));
    Some(())
});

static UNLIST: Move = Move::new("shorten an interface list", 0.9, Risk::Asks, |draft, site| {
    let entry = &draft.base[site.at];
    let positions = superfluous(draft.base, entry);
    let chosen = &positions[site.part()?.range(positions.len())];
    draft.replace(site.at, entry.without(|position| chosen.binary_search(&position).is_ok()));
    Some(())
});
