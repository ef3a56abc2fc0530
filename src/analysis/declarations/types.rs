//! Types, with their offsets and strides.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, Dim, ImageFormat, Op, StorageClass};

use super::decorations::Decorations;
use super::scalar::ScalarType;
use crate::analysis::definitions::words_of;
use crate::module::{Id, Instruction};

/// Types share their parts, so a walk over all paths can take exponential time and needs a limit of its own.
#[derive(Debug)]
pub struct TypeLayout {
    pub id: Id,
    pub shape: Shape,
    /// The bytes of all its scalars, with no padding.
    pub packed_size: u64,
    /// Its numbers, pointers and handles. A runtime array counts as empty.
    pub scalars: usize,
    /// The bytes of its smallest number.
    pub smallest: usize,
    /// Whether it holds only numbers and buffer addresses, so that it can lie in a buffer.
    pub is_data: bool,
    pub has_relaxed_member: bool,
    pub(super) depth: u32,
}

#[derive(Debug)]
pub enum Shape {
    Void,
    Scalar(ScalarType),
    Vector {
        scalar: ScalarType,
        count: u32,
        element: Arc<TypeLayout>,
    },
    Matrix {
        scalar: ScalarType,
        columns: u32,
        rows: u32,
        column: Arc<TypeLayout>,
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
    /// It names its pointee by id, since that may hold the pointer again. An untyped pointer has none.
    Pointer {
        class: StorageClass,
        pointee: Option<Id>,
        stride: u32,
    },
    Image(ImageType),
    SampledImage(ImageType),
    Sampler,
    AccelerationStructure,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageType {
    pub scalar: ScalarType,
    pub dim: Dim,
    pub layered: bool,
    pub multisampled: bool,
    /// Read and written without a sampler.
    pub storage: bool,
    pub format: ImageFormat,
    /// The attachment that a subpass input reads. Only a descriptor has it, since it decorates the variable.
    pub attachment_index: Option<u32>,
}

#[derive(Debug)]
pub struct MemberLayout {
    pub layout: Arc<TypeLayout>,
    pub offset: u32,
    /// The number of scalars in the members before it.
    pub first_scalar: usize,
    pub matrix: MatrixLayout,
    pub location: Option<u32>,
    pub component: Option<u32>,
    pub built_in: Option<BuiltIn>,
    pub patch: bool,
    pub is_relaxed: bool,
}

/// How a struct member stores its matrix, or each matrix of its array.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
    pub(super) fn new(id: Id, shape: Shape) -> Self {
        let (packed_size, scalars, smallest, is_data) = match shape {
            Shape::Scalar(scalar) => (scalar.bytes() as u64, 1, scalar.bytes(), true),
            Shape::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => (8, 1, 8, true),
            Shape::Vector { .. } | Shape::Matrix { .. } | Shape::Array { .. } | Shape::Struct { .. } => {
                (0, 0, usize::MAX, true)
            }
            Shape::Void => (0, 0, usize::MAX, false),
            Shape::SampledImage(_) => (0, 2, usize::MAX, false),
            _ => (0, 1, usize::MAX, false),
        };
        let mut whole = Self {
            id,
            shape: Shape::Void,
            packed_size,
            scalars,
            smallest,
            is_data,
            has_relaxed_member: false,
            depth: 1,
        };
        match &shape {
            Shape::Vector { element, count, .. } | Shape::Matrix { column: element, columns: count, .. } => {
                whole.add(element, *count)
            }
            Shape::Array { element, length, .. } => whole.add(element, length.unwrap_or(0)),
            Shape::Struct { members, .. } => {
                members.iter().for_each(|member| whole.add(&member.layout, 1));
                whole.has_relaxed_member |= members.iter().any(|member| member.is_relaxed);
            }
            _ => {}
        }
        Self { shape, ..whole }
    }

    fn add(&mut self, part: &Self, count: u32) {
        self.packed_size = self.packed_size.saturating_add(part.packed_size.saturating_mul(count.into()));
        self.scalars = self.scalars.saturating_add(part.scalars.saturating_mul(count as usize));
        self.smallest = self.smallest.min(part.smallest);
        self.is_data &= part.is_data;
        self.has_relaxed_member |= part.has_relaxed_member;
        self.depth = self.depth.max(part.depth + 1);
    }

    /// The bytes up to the end of the last scalar, with a runtime array empty.
    pub fn size(&self, matrix: MatrixLayout) -> u64 {
        match self.shape {
            Shape::Matrix { scalar, columns, rows, .. } => {
                matrix.offset(scalar, columns - 1, rows - 1) + scalar.bytes() as u64
            }
            Shape::Array { ref element, length: Some(length @ 1..), stride } => {
                element.size(matrix).saturating_add(u64::from(length - 1) * u64::from(stride))
            }
            Shape::Struct { size, .. } => size,
            _ => self.packed_size,
        }
    }

    /// The component of a scalar, a vector or a matrix.
    pub fn scalar(&self) -> Option<ScalarType> {
        match self.shape {
            Shape::Scalar(scalar) | Shape::Vector { scalar, .. } | Shape::Matrix { scalar, .. } => Some(scalar),
            _ => None,
        }
    }

    /// The number of elements, unless it is a struct or a runtime array.
    pub fn count(&self) -> Option<u32> {
        match self.shape {
            Shape::Vector { count, .. } | Shape::Matrix { columns: count, .. } => Some(count),
            Shape::Array { length, .. } => length,
            _ => None,
        }
    }

    pub fn members(&self) -> &[MemberLayout] {
        if let Shape::Struct { members, .. } = &self.shape { members } else { &[] }
    }

    /// The type itself, or the innermost element of an array.
    pub fn without_arrays(&self) -> &Self {
        if let Shape::Array { element, .. } = &self.shape { element.without_arrays() } else { self }
    }

    /// Whether it is a pointer that holds a buffer device address.
    pub fn is_address(&self) -> bool {
        matches!(self.shape, Shape::Pointer { class: StorageClass::PhysicalStorageBuffer, .. })
    }
}

/// `types` has the earlier types, and `number` gives the value of an earlier constant.
pub(super) fn shape(
    id: Id,
    instruction: &Instruction,
    types: &FxHashMap<Id, Arc<TypeLayout>>,
    decorations: &Decorations,
    number: impl Fn(Id) -> Option<u32>,
) -> Option<Shape> {
    let part = |id| types.get(&id).cloned();
    let stride = decorations.parameter(id, Decoration::ArrayStride).unwrap_or(0);
    Some(match (instruction.op, &words_of(instruction)[..]) {
        (Op::TypeVoid, _) => Shape::Void,
        (Op::TypeVector, &[element, count @ 1..=16]) => {
            let element = part(element)?;
            let Shape::Scalar(scalar) = element.shape else { return None };
            Shape::Vector { scalar, count, element }
        }
        (Op::TypeMatrix, &[column, columns @ 1..=4]) => {
            let column = part(column)?;
            let Shape::Vector { scalar, count, .. } = column.shape else { return None };
            Shape::Matrix { scalar, columns, rows: count, column }
        }
        (Op::TypeArray, &[element, length]) => {
            Shape::Array { element: part(element)?, length: Some(number(length)?), stride }
        }
        (Op::TypeRuntimeArray, &[element]) => Shape::Array { element: part(element)?, length: None, stride },
        (Op::TypeStruct, members) => struct_shape(id, members.iter().copied().map(part), decorations)?,
        (Op::TypePointer | Op::TypeUntypedPointerKHR, &[class, ref pointee @ ..]) => {
            Shape::Pointer { class: StorageClass::from_u32(class)?, pointee: pointee.first().copied(), stride }
        }
        (Op::TypeImage, &[scalar, dim, _depth, arrayed, multisampled, sampled, format, ..]) => {
            Shape::Image(ImageType {
                scalar: part(scalar)?.scalar()?,
                dim: Dim::from_u32(dim)?,
                layered: arrayed != 0,
                multisampled: multisampled != 0,
                storage: sampled == 2 && dim != Dim::DimSubpassData as u32,
                format: ImageFormat::from_u32(format)?,
                attachment_index: None,
            })
        }
        (Op::TypeSampledImage, &[image]) => {
            let Shape::Image(image) = part(image)?.shape else { return None };
            Shape::SampledImage(image)
        }
        (Op::TypeSampler, _) => Shape::Sampler,
        (Op::TypeAccelerationStructureKHR, _) => Shape::AccelerationStructure,
        _ => Shape::Scalar(ScalarType::declared_by(instruction)?),
    })
}

fn struct_shape(
    id: Id,
    layouts: impl Iterator<Item = Option<Arc<TypeLayout>>>,
    decorations: &Decorations,
) -> Option<Shape> {
    let (mut members, mut size, mut scalars) = (Vec::new(), 0, 0usize);
    for (index, layout) in (0..).zip(layouts) {
        let decoration = |decoration| decorations.find(id, Some(index), decoration);
        let layout = layout?;
        let mut matrix = MatrixLayout::default();
        if let Shape::Matrix { .. } = layout.without_arrays().shape {
            matrix.stride = decoration(Decoration::MatrixStride).unwrap_or(0);
            matrix.row_major = decoration(Decoration::RowMajor).is_some();
        }
        let member = MemberLayout {
            layout,
            offset: decoration(Decoration::Offset).unwrap_or(0),
            first_scalar: scalars,
            matrix,
            location: decoration(Decoration::Location),
            component: decoration(Decoration::Component),
            built_in: decoration(Decoration::BuiltIn).and_then(BuiltIn::from_u32),
            patch: decoration(Decoration::Patch).is_some(),
            is_relaxed: decoration(Decoration::RelaxedPrecision).is_some(),
        };
        size = member.layout.size(matrix).saturating_add(member.offset.into()).max(size);
        scalars = scalars.saturating_add(member.layout.scalars);
        members.push(member);
    }
    let is_block = decorations.has(id, Decoration::Block) || decorations.has(id, Decoration::BufferBlock);
    Some(Shape::Struct { members, is_block, size })
}
