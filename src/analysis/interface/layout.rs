//! The types of data that cross the interface, with their offsets and strides.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration, Op};

use super::constants::Constants;
use super::error::InterfaceError;
use super::globals::{Globals, words_of};
use super::scalar::ScalarType;
use crate::module::{Id, Instruction};

/// Deeper types have no layout, which bounds every recursion over one.
const DEPTH_LIMIT: u32 = 256;

/// Types share their parts, so a walk over all paths can take exponential time and needs a limit of its own.
#[derive(Debug)]
pub struct TypeLayout {
    pub shape: Shape,
    /// The bytes of all its scalars, with no padding.
    pub packed_size: u64,
    depth: u32,
}

#[derive(Debug)]
pub enum Shape {
    Scalar(ScalarType),
    Vector {
        scalar: ScalarType,
        count: u32,
    },
    Matrix {
        scalar: ScalarType,
        columns: u32,
        rows: u32,
    },
    /// A runtime array has no length.
    Array {
        element: Arc<TypeLayout>,
        length: Option<u32>,
        stride: u32,
    },
    Struct {
        members: Vec<MemberLayout>,
        is_block: bool,
        size: u64,
    },
    /// A buffer device address.
    Address,
}

#[derive(Debug)]
pub struct MemberLayout {
    pub layout: Arc<TypeLayout>,
    pub offset: u32,
    pub matrix: MatrixLayout,
    pub location: Option<u32>,
    pub component: Option<u32>,
    pub built_in: Option<BuiltIn>,
    pub patch: bool,
}

/// How a struct member stores its matrix, or each matrix of its array.
#[derive(Clone, Copy, Debug, Default)]
pub struct MatrixLayout {
    pub stride: u32,
    pub row_major: bool,
}

impl MatrixLayout {
    pub fn offset(self, scalar: ScalarType, column: u32, row: u32) -> u64 {
        let (major, minor) = if self.row_major { (row, column) } else { (column, row) };
        u64::from(major) * u64::from(self.stride) + u64::from(minor) * scalar.bytes() as u64
    }
}

impl TypeLayout {
    /// The bytes up to the end of the last scalar, with a runtime array empty.
    pub fn size(&self, matrix: MatrixLayout) -> u64 {
        match self.shape {
            Shape::Scalar(scalar) => scalar.bytes() as u64,
            Shape::Vector { scalar, count } => scalar.bytes() as u64 * u64::from(count),
            Shape::Matrix { scalar, columns, rows } => {
                matrix.offset(scalar, columns - 1, rows - 1) + scalar.bytes() as u64
            }
            Shape::Array { length: None | Some(0), .. } => 0,
            Shape::Array { ref element, length: Some(length), stride } => {
                element.size(matrix).saturating_add(u64::from(length - 1) * u64::from(stride))
            }
            Shape::Struct { size, .. } => size,
            Shape::Address => 8,
        }
    }
}

/// The layouts of all types that have one.
pub struct Layouts {
    by_id: FxHashMap<Id, Arc<TypeLayout>>,
}

impl Layouts {
    pub fn new(globals: &Globals, constants: &Constants) -> Self {
        let mut layouts = Self { by_id: FxHashMap::default() };
        let mut seen = FxHashSet::default();
        for instruction in globals.instructions {
            // A struct may hold an address before its pointer type is defined.
            let id = match (instruction.op, &words_of(instruction)[..]) {
                (Op::TypeForwardPointer, &[pointer, _class]) => Some(pointer),
                _ => instruction.id,
            };
            if let Some(id) = id
                && instruction.ty.is_none()
                && seen.insert(id)
                && let Some(shape) = layouts.shape(globals, constants, id, instruction)
            {
                let depth = 1 + depth_of_parts(&shape);
                if depth <= DEPTH_LIMIT {
                    layouts.by_id.insert(id, Arc::new(TypeLayout { packed_size: packed_size(&shape), shape, depth }));
                }
            }
        }
        layouts
    }

    /// `what` names the type's user for the error.
    pub fn require(&self, id: Option<Id>, what: &'static str) -> Result<Arc<TypeLayout>, InterfaceError> {
        id.and_then(|id| self.get(id)).ok_or(InterfaceError::UnknownLayout(what))
    }

    pub fn get(&self, id: Id) -> Option<Arc<TypeLayout>> {
        self.by_id.get(&id).cloned()
    }

    fn shape(&self, globals: &Globals, constants: &Constants, id: Id, instruction: &Instruction) -> Option<Shape> {
        let stride = || globals.decoration(id, Decoration::ArrayStride).unwrap_or(0);
        Some(match (instruction.op, &words_of(instruction)[..]) {
            (Op::TypeVector, &[component, count @ 1..=16]) => match self.get(component)?.shape {
                Shape::Scalar(scalar) => Shape::Vector { scalar, count },
                _ => return None,
            },
            (Op::TypeMatrix, &[column, columns @ 1..=4]) => match self.get(column)?.shape {
                Shape::Vector { scalar, count } => Shape::Matrix { scalar, columns, rows: count },
                _ => return None,
            },
            (Op::TypeArray, &[element, length]) => {
                Shape::Array { element: self.get(element)?, length: Some(constants.number(length)?), stride: stride() }
            }
            (Op::TypeRuntimeArray, &[element]) => {
                Shape::Array { element: self.get(element)?, length: None, stride: stride() }
            }
            (Op::TypeStruct, members) => self.struct_shape(globals, id, members)?,
            _ if globals.is_address(id) => Shape::Address,
            _ => Shape::Scalar(ScalarType::declared_by(instruction)?),
        })
    }

    fn struct_shape(&self, globals: &Globals, id: Id, member_types: &[Id]) -> Option<Shape> {
        let mut members = Vec::new();
        let mut size = 0;
        for (index, ty) in (0..).zip(member_types) {
            let decoration = |decoration| globals.member_decoration(id, index, decoration);
            let member = MemberLayout {
                layout: self.get(*ty)?,
                offset: decoration(Decoration::Offset).unwrap_or(0),
                matrix: MatrixLayout {
                    stride: decoration(Decoration::MatrixStride).unwrap_or(0),
                    row_major: decoration(Decoration::RowMajor).is_some(),
                },
                location: decoration(Decoration::Location),
                component: decoration(Decoration::Component),
                built_in: decoration(Decoration::BuiltIn).and_then(BuiltIn::from_u32),
                patch: decoration(Decoration::Patch).is_some(),
            };
            size = member.layout.size(member.matrix).saturating_add(member.offset.into()).max(size);
            members.push(member);
        }
        Some(Shape::Struct { members, is_block: globals.decoration(id, Decoration::Block).is_some(), size })
    }
}

fn depth_of_parts(shape: &Shape) -> u32 {
    match shape {
        Shape::Array { element, .. } => element.depth,
        Shape::Struct { members, .. } => members.iter().map(|member| member.layout.depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn packed_size(shape: &Shape) -> u64 {
    match *shape {
        Shape::Scalar(scalar) => scalar.bytes() as u64,
        Shape::Vector { scalar, count } => scalar.bytes() as u64 * u64::from(count),
        Shape::Matrix { scalar, columns, rows } => scalar.bytes() as u64 * u64::from(columns * rows),
        Shape::Array { ref element, length, .. } => element.packed_size.saturating_mul(length.unwrap_or(0).into()),
        Shape::Struct { ref members, .. } => {
            members.iter().map(|member| member.layout.packed_size).fold(0, u64::saturating_add)
        }
        Shape::Address => 8,
    }
}
