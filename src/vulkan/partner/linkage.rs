//! The counterparts of a neighbour's inputs and outputs, and the code that writes and reads them.

use rspirv::dr::Operand;
use spirv::{Capability, Decoration, StorageClass};

use super::builder::{Built, FLOAT, StageBuilder, UINT};
use crate::analysis::interface::{ScalarKind, ScalarType, Shape, Slot, StageVariable, TypeLayout};
use crate::data::{RunData, number};
use crate::module::Id;

/// How a tessellation stage holds a variable that each vertex has.
#[derive(Clone, Copy)]
pub struct VertexArray {
    pub length: u32,
    /// The vertex to read or write.
    pub index: Id,
}

/// Gives each of the next stage's inputs its generated value.
pub fn produce(code: &mut StageBuilder, inputs: &[StageVariable], array: Option<VertexArray>, data: &RunData) -> Built {
    for input in linked(inputs) {
        let pointers = declare(code, input, StorageClass::Output, array, false)?;
        for (slot, pointer) in input.slots.iter().zip(pointers) {
            // The capability for 16-bit inputs and outputs allows conversions, but no constants.
            let wide = ScalarType { bits: slot.scalar.bits.max(32), ..slot.scalar };
            let constant = code.constant(wide, number(slot.scalar, data.input(slot).unwrap_or(0)));
            let value = resize(code, constant, wide, slot.scalar)?;
            code.store(pointer, value, None, [])?;
        }
    }
    Ok(())
}

/// Gives a float that depends on all outputs of the stage before.
pub fn consume(
    code: &mut StageBuilder,
    outputs: &[StageVariable],
    array: Option<VertexArray>,
    flat: bool,
) -> Built<Id> {
    let float = code.scalar_type(FLOAT);
    let mut sum = code.constant(FLOAT, 0.0);
    for (slot, loaded) in load_all(code, outputs, array, flat)? {
        let mut term = resize(code, loaded, slot.scalar, ScalarType { bits: 32, ..slot.scalar })?;
        if slot.scalar.kind != ScalarKind::Float {
            term = code.convert_s_to_f(float, None, term)?;
        }
        sum = code.f_add(float, None, sum, term)?;
    }
    Ok(sum)
}

/// Loads each scalar that the stage before has written.
pub fn load_all(
    code: &mut StageBuilder,
    outputs: &[StageVariable],
    array: Option<VertexArray>,
    flat: bool,
) -> Built<Vec<(Slot, Id)>> {
    let mut values = Vec::new();
    for output in linked(outputs) {
        let pointers = declare(code, output, StorageClass::Input, array, flat)?;
        for (slot, pointer) in output.slots.iter().zip(pointers) {
            let ty = code.scalar_type(slot.scalar);
            values.push((*slot, code.load(ty, None, pointer, None, [])?));
        }
    }
    Ok(values)
}

fn linked(variables: &[StageVariable]) -> impl Iterator<Item = &StageVariable> {
    variables.iter().filter(|variable| !variable.is_built_in() && !variable.slots.is_empty())
}

pub fn resize(code: &mut StageBuilder, value: Id, from: ScalarType, to: ScalarType) -> Built<Id> {
    let ty = code.scalar_type(to);
    match to.kind {
        _ if from == to => Ok(value),
        ScalarKind::Float | ScalarKind::OtherFloat => code.f_convert(ty, None, value),
        ScalarKind::Signed => code.s_convert(ty, None, value),
        ScalarKind::Unsigned | ScalarKind::Bool => code.u_convert(ty, None, value),
    }
}

/// Declares a variable that matches the neighbour's, and gives a pointer to each of its scalars.
fn declare(
    code: &mut StageBuilder,
    neighbour: &StageVariable,
    class: StorageClass,
    array: Option<VertexArray>,
    flat: bool,
) -> Built<Vec<Id>> {
    let mut ty = copy_type(code, &neighbour.layout);
    let mut indices = Vec::new();
    if let Some(array) = array
        && !neighbour.patch
    {
        ty = code.array_type(ty, array.length);
        indices.push(array.index);
    }
    let variable = code.global(class, ty)?;
    place(code, variable, None, neighbour.location, neighbour.component);
    if neighbour.patch {
        code.decorate(variable, Decoration::Patch, []);
    }
    if neighbour.per_primitive {
        code.capabilities.insert(Capability::MeshShadingEXT);
        code.decorate(variable, Decoration::PerPrimitiveEXT, []);
    }
    if flat {
        code.decorate(variable, Decoration::Flat, []);
    }
    let mut paths = Vec::new();
    list_scalars(code, &neighbour.layout, &mut indices, &mut paths);
    let pointers = paths.iter().zip(&neighbour.slots).map(|(path, slot)| {
        let ty = code.scalar_type(slot.scalar);
        code.part(class, variable, path, ty)
    });
    pointers.collect()
}

fn place(code: &mut StageBuilder, target: Id, member: Option<u32>, location: Option<u32>, component: Option<u32>) {
    for (decoration, number) in [(Decoration::Location, location), (Decoration::Component, component)] {
        match (member, number.map(Operand::LiteralBit32)) {
            (_, None) => {}
            (None, operand) => code.decorate(target, decoration, operand),
            (Some(member), operand) => code.member_decorate(target, member, decoration, operand),
        }
    }
}

/// The interface has bounded the number of parts, and has refused addresses and runtime arrays.
fn copy_type(code: &mut StageBuilder, layout: &TypeLayout) -> Id {
    match layout.shape {
        Shape::Scalar(scalar) => code.scalar_type(scalar),
        Shape::Vector { scalar, count, .. } => code.vector_type(scalar, count),
        Shape::Matrix { scalar, columns, rows, .. } => {
            let column = code.vector_type(scalar, rows);
            code.type_matrix(column, columns)
        }
        Shape::Array { ref element, length: Some(length @ 1..), .. } => {
            let element = copy_type(code, element);
            code.array_type(element, length)
        }
        Shape::Struct { ref members, is_block, .. } => {
            let types: Vec<Id> = members.iter().map(|member| copy_type(code, &member.layout)).collect();
            // A struct has decorations of its own, so it is never shared.
            let id = code.id();
            code.type_struct_id(Some(id), types);
            if is_block {
                code.decorate(id, Decoration::Block, []);
            }
            for (index, member) in (0..).zip(members) {
                place(code, id, Some(index), member.location, member.component);
            }
            id
        }
        _ => code.scalar_type(UINT),
    }
}

/// Adds the indices of each scalar to `paths`, in the order of the slots.
fn list_scalars(code: &mut StageBuilder, layout: &TypeLayout, indices: &mut Vec<Id>, paths: &mut Vec<Vec<Id>>) {
    let mut path_to = |steps: &[u32]| {
        let steps = steps.iter().map(|step| code.constant(UINT, (*step).into()));
        paths.push(indices.iter().copied().chain(steps).collect());
    };
    let parts: Vec<&TypeLayout> = match layout.shape {
        Shape::Scalar(_) => return path_to(&[]),
        Shape::Vector { count, .. } => return (0..count).for_each(|index| path_to(&[index])),
        Shape::Matrix { columns, rows, .. } => {
            return (0..columns * rows).for_each(|at| path_to(&[at / rows, at % rows]));
        }
        Shape::Array { ref element, length, .. } => vec![element; length.unwrap_or(0) as usize],
        Shape::Struct { ref members, .. } => members.iter().map(|member| &*member.layout).collect(),
        _ => return,
    };
    for (index, part) in (0..).zip(parts) {
        indices.push(code.constant(UINT, index.into()));
        list_scalars(code, part, indices, paths);
        indices.pop();
    }
}
