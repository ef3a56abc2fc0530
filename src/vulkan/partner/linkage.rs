//! The counterparts of a neighbour's inputs and outputs, and the code that writes and reads them.

use spirv::{Capability, Decoration, Op, StorageClass};

use super::writer::{FLOAT, ModuleWriter, UINT};
use crate::analysis::interface::{ScalarKind, ScalarType, Shape, StageVariable, TypeLayout};
use crate::data::RunData;
use crate::module::Id;
use crate::vulkan::formats::number;

/// How a tessellation stage holds a variable that each vertex has.
#[derive(Clone, Copy)]
pub struct VertexArray {
    pub length: u32,
    /// The vertex to read or write.
    pub index: Id,
}

/// Gives each of the next stage's inputs its generated value.
pub fn produce(writer: &mut ModuleWriter, inputs: &[StageVariable], array: Option<VertexArray>, data: &RunData) {
    for input in linked(inputs) {
        let pointers = declare(writer, input, StorageClass::Output, array, false);
        for (slot, pointer) in input.slots.iter().zip(pointers) {
            // The capability for 16-bit inputs and outputs allows conversions, but no constants.
            let wide = ScalarType { bits: slot.scalar.bits.max(32), ..slot.scalar };
            let constant = writer.constant(wide, number(slot.scalar, data.input(slot).unwrap_or(0)));
            let value = resize(writer, constant, wide, slot.scalar);
            writer.statement(Op::Store, &[pointer, value]);
        }
    }
}

/// Gives a float that depends on all outputs of the stage before.
pub fn consume(writer: &mut ModuleWriter, outputs: &[StageVariable], array: Option<VertexArray>, flat: bool) -> Id {
    let float = writer.scalar_type(FLOAT);
    let mut sum = writer.constant(FLOAT, 0.0);
    for output in linked(outputs) {
        let pointers = declare(writer, output, StorageClass::Input, array, flat);
        for (slot, pointer) in output.slots.iter().zip(pointers) {
            let ty = writer.scalar_type(slot.scalar);
            let loaded = writer.value(Op::Load, ty, &[pointer]);
            let mut term = resize(writer, loaded, slot.scalar, ScalarType { bits: 32, ..slot.scalar });
            if slot.scalar.kind != ScalarKind::Float {
                term = writer.value(Op::ConvertSToF, float, &[term]);
            }
            sum = writer.value(Op::FAdd, float, &[sum, term]);
        }
    }
    sum
}

fn linked(variables: &[StageVariable]) -> impl Iterator<Item = &StageVariable> {
    variables.iter().filter(|variable| !variable.is_built_in() && !variable.slots.is_empty())
}

fn resize(writer: &mut ModuleWriter, value: Id, from: ScalarType, to: ScalarType) -> Id {
    let op = match to.kind {
        _ if from == to => return value,
        ScalarKind::Float | ScalarKind::OtherFloat => Op::FConvert,
        ScalarKind::Signed => Op::SConvert,
        ScalarKind::Unsigned | ScalarKind::Bool => Op::UConvert,
    };
    let ty = writer.scalar_type(to);
    writer.value(op, ty, &[value])
}

/// Declares a variable that matches the neighbour's, and gives a pointer to each of its scalars.
fn declare(
    writer: &mut ModuleWriter,
    neighbour: &StageVariable,
    class: StorageClass,
    array: Option<VertexArray>,
    flat: bool,
) -> Vec<Id> {
    let mut ty = copy_type(writer, &neighbour.layout);
    let mut indices = Vec::new();
    if let Some(array) = array
        && !neighbour.patch
    {
        ty = writer.array_type(ty, array.length);
        indices.push(array.index);
    }
    let variable = writer.variable(class, ty);
    place(writer, variable, None, neighbour.location, neighbour.component);
    if neighbour.patch {
        writer.decorate(variable, None, Decoration::Patch, &[]);
    }
    if neighbour.per_primitive {
        writer.capabilities.insert(Capability::MeshShadingEXT);
        writer.extensions.insert("SPV_EXT_mesh_shader");
        writer.decorate(variable, None, Decoration::PerPrimitiveEXT, &[]);
    }
    if flat {
        writer.decorate(variable, None, Decoration::Flat, &[]);
    }
    let mut paths = Vec::new();
    list_scalars(writer, &neighbour.layout, &mut indices, &mut paths);
    let pointers = paths.iter().zip(&neighbour.slots).map(|(path, slot)| {
        let ty = writer.scalar_type(slot.scalar);
        writer.part(class, variable, path, ty)
    });
    pointers.collect()
}

fn place(writer: &mut ModuleWriter, target: Id, member: Option<u32>, location: Option<u32>, component: Option<u32>) {
    if let Some(location) = location {
        writer.decorate(target, member, Decoration::Location, &[location]);
    }
    if let Some(component) = component {
        writer.decorate(target, member, Decoration::Component, &[component]);
    }
}

/// The interface has bounded the number of parts, and has refused addresses and runtime arrays.
fn copy_type(writer: &mut ModuleWriter, layout: &TypeLayout) -> Id {
    match layout.shape {
        Shape::Scalar(scalar) => writer.scalar_type(scalar),
        Shape::Vector { scalar, count } => writer.vector_type(scalar, count),
        Shape::Matrix { scalar, columns, rows } => {
            let column = writer.vector_type(scalar, rows);
            writer.shared_type(Op::TypeMatrix, &[column, columns])
        }
        Shape::Array { ref element, length: Some(length @ 1..), .. } => {
            let element = copy_type(writer, element);
            writer.array_type(element, length)
        }
        Shape::Struct { ref members, is_block, .. } => {
            let types: Vec<Id> = members.iter().map(|member| copy_type(writer, &member.layout)).collect();
            let id = writer.distinct_type(Op::TypeStruct, &types);
            if is_block {
                writer.decorate(id, None, Decoration::Block, &[]);
            }
            for (index, member) in (0..).zip(members) {
                place(writer, id, Some(index), member.location, member.component);
            }
            id
        }
        Shape::Array { .. } | Shape::Address => writer.scalar_type(UINT),
    }
}

/// Adds the indices of each scalar to `paths`, in the order of the slots.
fn list_scalars(writer: &mut ModuleWriter, layout: &TypeLayout, indices: &mut Vec<Id>, paths: &mut Vec<Vec<Id>>) {
    let mut path_to = |steps: &[u32]| {
        let steps = steps.iter().map(|step| writer.constant(UINT, (*step).into()));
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
        Shape::Address => return,
    };
    for (index, part) in (0..).zip(parts) {
        indices.push(writer.constant(UINT, index.into()));
        list_scalars(writer, part, indices, paths);
        indices.pop();
    }
}
