//! Resources and interface variables become plain ones, which need no decorations.

use spirv::{ExecutionMode, ExecutionModel, Op, StorageClass};

use super::entry_points::add_to_interface;
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::{Id, Instruction, grammar, id, literal};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let variables = module.globals_of(Op::Variable);
    let pointers = variables.chain(module.body_instructions().filter(|(_, each)| each.derives_pointer()));
    let has_atomics = module.body_instructions().any(|(_, each)| grammar::name(each.op).starts_with("Atomic"));
    let mut edits = Vec::new();
    for (at, pointer) in pointers.filter(|(_, each)| each.id.is_some_and(|id| module.is_used(id))) {
        let Some((class, pointee)) = pointer.ty.and_then(|ty| module.pointer(ty)) else { continue };
        if class == StorageClass::Function {
            continue;
        }
        let chance = if class == StorageClass::Output { 0.2 } else { 0.5 };
        edits.push(DEMOTE.at(at).chance(chance));
        let is_plain = pointer.op == Op::Variable && matches!(class, StorageClass::Input | StorageClass::Output);
        let fits =
            module.is_plain_number(pointee) || (pointer.op == Op::Variable && class != StorageClass::UniformConstant);
        edits.extend((!is_plain && fits).then(|| TO_INTERFACE.at(at)));
        if pointer.op == Op::Variable && !matches!(class, StorageClass::Private | StorageClass::Workgroup) {
            edits.push(DEMOTE_AND_STRIP.at(at).chance(chance + 0.05));
            edits.extend(has_atomics.then(|| SHARE.at(at)));
        }
    }
    edits
}

static DEMOTE: Move = Move::new("demote", 0.5, Risk::Asks, |draft, site| demote(draft, site.at, None).map(drop));

static DEMOTE_AND_STRIP: Move = Move::new("demote and drop the layout", 0.55, Risk::Asks, |draft, site| {
    let (_, pointee) = demote(draft, site.at, None)?;
    drop_layout(draft, pointee)
});

/// The smallest memory that an optimizer cannot see through.
static TO_INTERFACE: Move = Move::new("demote to an input or output", 0.45, Risk::Asks, |draft, site| {
    let module = draft.base;
    let mut users = module.derived_pointers(module[site.at].id?).into_iter().flat_map(|pointer| module.users(pointer));
    let class = if users.any(|(_, user)| user.op == Op::Store) { StorageClass::Output } else { StorageClass::Input };
    let (variable, pointee) = demote(draft, site.at, Some(class))?;
    drop_layout(draft, pointee)?;
    add_to_interface(draft, variable, class)
});

/// Under Vulkan an atomic needs memory that others see, and a compute shader's is the plainest.
static SHARE: Move = Move::new("demote to workgroup memory", 0.4, Risk::Asks, |draft, site| {
    let module = draft.base;
    let (entry_at, entry) = module.globals_of(Op::EntryPoint).next()?;
    if entry.word(0) == ExecutionModel::Vertex as u32 {
        draft.set_operand(entry_at, 0, ExecutionModel::GLCompute as u32);
        let size = [id(entry.word(1)), literal(ExecutionMode::LocalSize as u32), literal(1), literal(1), literal(1)];
        draft.insert_before(
            module.globals_of(Op::EntryPoint).last()?.0 + 1,
            Instruction::statement(Op::ExecutionMode, size),
        );
    }
    let (_, pointee) = demote(draft, site.at, Some(StorageClass::Workgroup))?;
    drop_layout(draft, pointee)
});

/// Replaces a pointer by a new variable of `class`: by default a local one if one function holds all its uses, and
/// else a private one. Gives the variable and the type that it holds.
fn demote(draft: &mut Draft, at: usize, class: Option<StorageClass>) -> Option<(Id, Id)> {
    let module = draft.base;
    let (old, ty) = module[at].result()?;
    let (_, pointee) = module.pointer(ty)?;
    let mut homes = module.users(old).map(|(at, _)| module.function_at(at));
    let first = homes.next()?.filter(|_| class.is_none());
    let home = first.filter(|first| homes.all(|other| other.is_some_and(|other| other.id == first.id)));
    let class = class.unwrap_or(if home.is_some() { StorageClass::Function } else { StorageClass::Private });
    let new = match home {
        Some(function) => {
            draft.rely_on(function.range.start);
            let pointer = draft.new.pointer(class, pointee);
            draft.new.local_variable(function.id, pointer)
        }
        None => draft.new.variable(class, pointee),
    };
    for derived in module.derived_pointers(old).into_iter().skip(1) {
        let at = module.index_of(derived)?;
        let ty = draft.new.pointer(class, module.pointer(module[at].ty?)?.1);
        draft.replace(at, Instruction { ty: Some(ty), ..module[at].clone() });
    }
    draft.release(old);
    draft.bypass(at, new)?;
    Some((new, pointee))
}

/// Takes from a type what only a resource may have: its decorations, and arrays without a length.
fn drop_layout(draft: &mut Draft, root: Id) -> Option<()> {
    let module = draft.base;
    let tree = module.type_tree(root);
    tree.iter().flat_map(|ty| module.decorations(*ty)).for_each(|(at, _)| draft.delete(at));
    for at in tree.iter().filter_map(|ty| module.index_of(*ty)).filter(|at| module[*at].op == Op::TypeRuntimeArray) {
        let index = module.steps(module[at].id?).first().map(|step| module[step.at].word(step.position));
        let int = index.and_then(|index| module.type_of(index)).unwrap_or_else(|| draft.new.uint());
        let length = draft.new.integer(int, 1);
        draft.replace(at, module[at].redefined(Op::TypeArray, [id(module[at].word(0)), id(length)]));
    }
    Some(())
}
