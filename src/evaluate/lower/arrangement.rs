//! Where the scalars of a value lie in registers and in memory.

use std::sync::Arc;

use spirv::StorageClass;

use crate::analysis::declarations::{MatrixLayout, ScalarKind, ScalarType, Shape, TypeLayout};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// One scalar after the other, each `unit` wide.
    Dense { unit: u64 },
    /// As the decorations say, in bytes. Those of a matrix are on the struct member that holds it.
    Explicit(MatrixLayout),
}

/// A member of a struct, or the first element of any other composite.
pub struct Part<'a> {
    pub ty: &'a Arc<TypeLayout>,
    pub arrangement: Arrangement,
    /// The offset of a member, or the distance between elements.
    pub distance: u64,
}

impl Arrangement {
    pub const REGISTERS: Self = Self::Dense { unit: 1 };
    pub const BLOCK: Self = Self::Explicit(MatrixLayout { stride: 0, row_major: false });

    pub fn member(self, whole: &TypeLayout, index: usize) -> Option<Part<'_>> {
        let member = whole.members().get(index)?;
        let (arrangement, distance) = match self {
            Self::Dense { unit } => (self, unit.saturating_mul(member.first_scalar as u64)),
            Self::Explicit(_) => (Self::Explicit(member.matrix), member.offset.into()),
        };
        Some(Part { ty: &member.layout, arrangement, distance })
    }

    pub fn element(self, whole: &TypeLayout) -> Option<Part<'_>> {
        let (Shape::Vector { element: ty, .. } | Shape::Matrix { column: ty, .. } | Shape::Array { element: ty, .. }) =
            &whole.shape
        else {
            return None;
        };
        let distance = match (self, &whole.shape) {
            (Self::Dense { unit }, _) => unit.saturating_mul(ty.scalars as u64),
            (_, Shape::Array { stride, .. }) => (*stride).into(),
            (Self::Explicit(MatrixLayout { stride, row_major: false }), Shape::Matrix { .. })
            | (Self::Explicit(MatrixLayout { stride, row_major: true }), Shape::Vector { .. }) => stride.into(),
            _ => ty.smallest as u64,
        };
        Some(Part { ty, arrangement: self, distance })
    }

    /// Visits the scalars of a value at `offset` in the order of its registers, each with its own offset and type.
    pub fn for_each_scalar(self, ty: &TypeLayout, offset: u64, visit: &mut impl FnMut(u64, &TypeLayout)) {
        if let Shape::Scalar(_) = ty.shape {
            visit(offset, ty);
        } else if ty.scalars == 0 {
            // There is nothing to visit, however many empty parts it has.
        } else if let Some(element) = self.element(ty) {
            for index in 0..u64::from(ty.count().unwrap_or(0)) {
                let offset = offset.saturating_add(index.saturating_mul(element.distance));
                element.arrangement.for_each_scalar(element.ty, offset, visit);
            }
        } else if ty.members().is_empty() {
            (0..ty.scalars).for_each(|_| visit(offset, ty));
        } else {
            for member in (0..ty.members().len()).filter_map(|index| self.member(ty, index)) {
                member.arrangement.for_each_scalar(member.ty, offset.saturating_add(member.distance), visit);
            }
        }
    }
}

/// The component of a scalar, a vector or a matrix, if the evaluator can compute with it.
#[inline]
pub fn number_of(ty: &TypeLayout) -> Option<ScalarType> {
    ty.scalar().filter(|scalar| scalar.kind != ScalarKind::OtherFloat)
}

/// The values of any other type are unknown.
pub fn is_modelled(ty: &TypeLayout) -> bool {
    use StorageClass::{AtomicCounter, ShaderRecordBufferKHR};
    match ty.shape {
        Shape::Pointer { class, pointee, .. } => {
            pointee.is_some() && !matches!(class, AtomicCounter | ShaderRecordBufferKHR)
        }
        Shape::AccelerationStructure | Shape::Other => false,
        _ => ty.scalar() == number_of(ty),
    }
}
