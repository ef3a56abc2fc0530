//! The meaning of each instruction but those of control flow, one file for each family.

mod algebra;
mod atomic;
mod composite;
mod conversion;
mod float;
mod glsl;
mod image;
mod integer;
mod logic;
mod packing;
mod pointer;
mod sampling;
mod subgroup;
mod texel;
mod transfer;
mod unmodelled;

pub use atomic::fence;
pub use subgroup::subgroup_action;

use spirv::{GlslStd450Op, Op};

use super::lower::arrangement::is_modelled;
use super::lower::builder::{LowerError, Lowered, OrInvalid};
use super::lower::operation::Operation;
use super::naming::GLSL;

/// Gives `None` for an instruction of another family.
type Family<Code> = fn(Code, &mut Operation) -> Option<Lowered>;

const CORE_FAMILIES: [Family<Op>; 12] = [
    transfer::lower,
    pointer::lower,
    composite::lower,
    integer::lower,
    float::lower,
    logic::lower,
    conversion::lower,
    algebra::lower,
    image::lower,
    texel::lower,
    sampling::lower,
    atomic::lower,
];

const GLSL_FAMILIES: [Family<GlslStd450Op>; 4] =
    [glsl::lower, integer::lower_glsl, algebra::lower_glsl, packing::lower_glsl];

/// Emits the actions of an instruction. `ids` are those of its operands that are ids.
pub fn lower(op: Op, operation: &mut Operation, ids: &[u32]) -> Lowered {
    let is_extended = matches!(op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR);
    if is_extended && operation.builder.is_debug_set(*operation.words.first().or_invalid()?) {
        return Ok(());
    }
    match lower_modelled(op, operation, ids) {
        Err(LowerError::Unmodelled) => unmodelled::lower(op, operation, ids)?,
        other => other?,
    }
    if operation.is_relaxed {
        let result = operation.result()?;
        operation.relax(&result);
    }
    Ok(())
}

fn lower_modelled(op: Op, operation: &mut Operation, ids: &[u32]) -> Lowered {
    for &id in ids.iter().chain(&operation.id.clone()) {
        if operation.builder.is_value(id) && !is_modelled(&operation.value(id)?.ty) {
            return Err(LowerError::Unmodelled);
        }
    }
    if op != Op::ExtInst {
        return CORE_FAMILIES.iter().find_map(|family| family(op, operation)).unwrap_or(Err(LowerError::Unmodelled));
    }
    let (&[set, number], arguments) = operation.words.split_first_chunk().or_invalid()?;
    operation.words = arguments;
    if operation.builder.imports.get(&set).or_invalid()? != GLSL {
        return Err(LowerError::Unmodelled);
    }
    let code = GlslStd450Op::from_u32(number).or_invalid()?;
    GLSL_FAMILIES.iter().find_map(|family| family(code, operation)).unwrap_or(Err(LowerError::Unmodelled))
}
