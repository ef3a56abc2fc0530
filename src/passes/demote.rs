//! Resources and interface variables become plain ones, which need no decorations.

use spirv::{ExecutionMode, ExecutionModel, Op, StorageClass};

use super::entry_points::add_to_interface;
use crate::analysis::{Analysis, Function, PointerType};
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::view::OpEntryPoint;
use crate::module::{Id, Instruction, InstructionIndex, grammar, id, literal};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let variables = module.globals_of(Op::Variable);
    let pointers = variables.chain(module.body_instructions().filter(|(_, each)| each.derives_pointer()));
    let has_atomics = module.body_instructions().any(|(_, each)| grammar::name(each.op).starts_with("Atomic"));
    let mut edits = Vec::new();
    for (at, pointer) in pointers.filter(|(_, each)| each.id.is_some_and(|id| module.is_used(id))) {
        let Some(PointerType { class, pointee }) = pointer.ty.and_then(|ty| module.pointer(ty)) else { continue };
        if class == StorageClass::Function {
            continue;
        }
        let chance = if class == StorageClass::Output { 0.2 } else { 0.5 };
        let is_variable = pointer.op == Op::Variable;
        let is_plain = is_variable && matches!(class, StorageClass::Input | StorageClass::Output);
        let fits = module.is_plain_number(pointee) || (is_variable && class != StorageClass::UniformConstant);
        if !is_plain && fits {
            edits.push(TO_INTERFACE.at(at));
        }
        if is_variable && !matches!(class, StorageClass::Private | StorageClass::Workgroup) {
            edits.push(DEMOTE_AND_STRIP.at(at).chance(chance + 0.05));
            if has_atomics {
                edits.push(SHARE.at(at));
            }
        } else {
            edits.push(DEMOTE.at(at).chance(chance));
        }
    }
    edits
}

static DEMOTE: Move = Move::new("demote", 0.5, Risk::Asks, |draft, site| demote(draft, site.at, None).map(drop));

static DEMOTE_AND_STRIP: Move = Move::new("demote and drop the layout", 0.55, Risk::Asks, |draft, site| {
    demote(draft, site.at, None)?;
    drop_layout(draft, site.at)
});

/// The smallest memory that an optimizer cannot see through.
static TO_INTERFACE: Move = Move::new("demote to an input or output", 0.45, Risk::Asks, |draft, site| {
    let module = draft.base;
    let mut users = module.derived_pointers(module[site.at].id?).into_iter().flat_map(|pointer| module.users(pointer));
    let class = if users.any(|(_, user)| user.op == Op::Store) { StorageClass::Output } else { StorageClass::Input };
    let variable = demote(draft, site.at, Some(class))?;
    drop_layout(draft, site.at)?;
    add_to_interface(draft, variable, class)
});

/// Under Vulkan an atomic needs memory that others see, and a compute shader's is the plainest.
static SHARE: Move = Move::new("demote to workgroup memory", 0.4, Risk::Asks, |draft, site| {
    let module = draft.base;
    let (entry_at, entry) = module.entry_points().next()?;
    if entry.model == ExecutionModel::Vertex as u32 {
        draft.set_operand(entry_at, OpEntryPoint::MODEL, ExecutionModel::GLCompute as u32);
        let size = [id(entry.function), literal(ExecutionMode::LocalSize as u32), literal(1), literal(1), literal(1)];
        let (last_entry, _) = module.entry_points().last()?;
        draft.insert_before(last_entry.next(), Instruction::statement(Op::ExecutionMode, size));
    }
    demote(draft, site.at, Some(StorageClass::Workgroup))?;
    drop_layout(draft, site.at)
});

/// The function that holds all the uses of an id.
fn only_home(module: &Analysis, id: Id) -> Option<&Function> {
    let mut users = module.users(id).map(|(at, _)| at);
    let home = module.function_at(users.next()?)?;
    users.all(|at| home.range.contains(at)).then_some(home)
}

/// Replaces a pointer by a new variable of `class`: by default a local one if one function holds all its uses, and
/// else a private one. Gives the variable.
pub fn demote(draft: &mut Draft, at: InstructionIndex, class: Option<StorageClass>) -> Option<Id> {
    let module = draft.base;
    let old = module[at].id?;
    let pointee = module.pointer(module[at].ty?)?.pointee;
    let home = if class.is_none() { only_home(module, old) } else { None };
    let class = class.unwrap_or(if home.is_some() { StorageClass::Function } else { StorageClass::Private });
    let new = match home {
        Some(function) => {
            draft.rely_on(function.range.start);
            let pointer = draft.new.pointer(class, pointee);
            draft.new.local_variable(function.id, pointer)
        }
        None => draft.new.variable(class, pointee),
    };
    redirect(draft, at, new, class)?;
    Some(new)
}

/// Lets the users of the pointer at `at` take `new`, which points to the same type in the storage class `class`.
pub fn redirect(draft: &mut Draft, at: InstructionIndex, new: Id, class: StorageClass) -> Option<()> {
    let module = draft.base;
    let old = module[at].id?;
    for derived in module.derived_pointers(old).into_iter().skip(1) {
        let at = module.index_of(derived)?;
        let ty = draft.new.pointer(class, module.pointee(derived)?);
        draft.replace(at, Instruction { ty: Some(ty), ..module[at].clone() });
    }
    draft.release(old);
    draft.bypass(at, new)
}

/// Takes from the type behind a pointer what only a resource may have: its decorations, and arrays without a length.
fn drop_layout(draft: &mut Draft, pointer: InstructionIndex) -> Option<()> {
    let module = draft.base;
    let tree = module.type_tree(module.pointee(module[pointer].id?)?);
    for (at, _) in tree.iter().flat_map(|ty| module.decorations(*ty)) {
        draft.delete(at);
    }
    for array in tree.into_iter().filter(|ty| module.op_of(*ty) == Op::TypeRuntimeArray) {
        let index = module.picks(array).first().map(|pick| module[pick.at].operands[pick.position].word);
        let int = index.and_then(|index| module.type_of(index)).unwrap_or_else(|| draft.new.uint());
        let operands = [module.element_type(array, None)?, draft.new.integer(int, 1)].map(id);
        let at = module.index_of(array)?;
        draft.replace(at, module[at].redefined(Op::TypeArray, operands));
    }
    Some(())
}
