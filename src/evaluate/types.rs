//! Types, and where the scalars of a value lie in registers and in memory.

use std::rc::Rc;

use spirv::{Dim, StorageClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub is_float: bool,
    pub is_signed: bool,
    /// 1 for a Boolean.
    pub width: u32,
}

impl Number {
    pub fn bytes(self) -> usize {
        self.width.div_ceil(8) as usize
    }
}

/// How the parts of a value are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// One scalar after the other, each `unit` wide.
    Dense { unit: u64 },
    /// As the decorations say, in bytes. Those of a matrix are on the struct member that holds it.
    Explicit { matrix_stride: u32, is_row_major: bool },
}

impl Arrangement {
    pub const REGISTERS: Self = Self::Dense { unit: 1 };
    pub const BLOCK: Self = Self::Explicit { matrix_stride: 0, is_row_major: false };
}

#[derive(Debug)]
pub struct Field {
    pub ty: Rc<Type>,
    pub first_scalar: usize,
    pub offset: u32,
    pub arrangement: Arrangement,
    pub is_relaxed: bool,
    pub is_read_only: bool,
}

#[derive(Debug)]
pub enum TypeKind {
    Void,
    Number(Number),
    Vector {
        element: Rc<Type>,
        count: u32,
    },
    Matrix {
        column: Rc<Type>,
        count: u32,
    },
    Array {
        element: Rc<Type>,
        count: Option<u32>,
        stride: u32,
    },
    Struct {
        fields: Vec<Field>,
        is_block: bool,
    },
    Pointer {
        class: StorageClass,
        pointee: Rc<Type>,
        stride: u32,
    },
    /// An image, with or without a sampler.
    Image {
        dim: Dim,
        is_arrayed: bool,
        width: u32,
    },
    Sampler,
    /// A type that is not modelled. Its values are unknown.
    Foreign,
}

#[derive(Debug)]
pub struct Type {
    pub kind: TypeKind,
    /// The registers that a value takes. A runtime array counts as empty.
    pub scalars: usize,
    pub depth: u32,
    /// The bytes of its smallest number.
    pub smallest: usize,
    pub has_relaxed_field: bool,
}

/// A field of a struct, or the first element of any other composite.
pub struct Piece<'a> {
    pub ty: &'a Rc<Type>,
    pub arrangement: Arrangement,
    /// The offset of a field, or the distance between elements.
    pub distance: u64,
}

impl Type {
    pub fn new(kind: TypeKind) -> Self {
        let mut ty =
            Self { kind: TypeKind::Void, scalars: 1, depth: 0, smallest: usize::MAX, has_relaxed_field: false };
        match &kind {
            TypeKind::Void => ty.scalars = 0,
            TypeKind::Number(number) => ty.smallest = number.bytes(),
            TypeKind::Vector { element, count } | TypeKind::Matrix { column: element, count } => {
                ty.contain(element);
                ty.scalars = element.scalars.saturating_mul(*count as usize);
            }
            TypeKind::Array { element, count, .. } => {
                ty.contain(element);
                ty.scalars = element.scalars.saturating_mul(count.unwrap_or(0) as usize);
            }
            TypeKind::Struct { fields, .. } => {
                for field in fields {
                    ty.contain(&field.ty);
                    ty.has_relaxed_field |= field.is_relaxed;
                }
                ty.scalars = fields.last().map_or(0, |last| last.first_scalar.saturating_add(last.ty.scalars));
            }
            TypeKind::Pointer { pointee, .. } => ty.depth = pointee.depth + 1,
            TypeKind::Image { .. } | TypeKind::Sampler | TypeKind::Foreign => {}
        }
        Self { kind, ..ty }
    }

    fn contain(&mut self, part: &Self) {
        self.depth = self.depth.max(part.depth + 1);
        self.smallest = self.smallest.min(part.smallest);
        self.has_relaxed_field |= part.has_relaxed_field;
    }

    /// The component of a scalar, a vector or a matrix.
    pub fn number(&self) -> Option<Number> {
        match &self.kind {
            TypeKind::Number(number) => Some(*number),
            TypeKind::Vector { element, .. } | TypeKind::Matrix { column: element, .. } => element.number(),
            _ => None,
        }
    }

    /// The type itself, or the innermost element of an array.
    pub fn without_arrays(&self) -> &Self {
        match &self.kind {
            TypeKind::Array { element, .. } => element.without_arrays(),
            _ => self,
        }
    }

    pub fn is_block(&self) -> bool {
        matches!(self.kind, TypeKind::Struct { is_block: true, .. })
    }

    pub fn is_foreign(&self) -> bool {
        matches!(self.kind, TypeKind::Foreign)
    }

    pub fn fields(&self) -> &[Field] {
        match &self.kind {
            TypeKind::Struct { fields, .. } => fields,
            _ => &[],
        }
    }

    /// The number of elements, unless it is a struct or a runtime array.
    pub fn count(&self) -> Option<u32> {
        match self.kind {
            TypeKind::Vector { count, .. } | TypeKind::Matrix { count, .. } => Some(count),
            TypeKind::Array { count, .. } => count,
            _ => None,
        }
    }

    pub fn field(&self, arrangement: Arrangement, index: usize) -> Option<Piece<'_>> {
        let field = self.fields().get(index)?;
        Some(match arrangement {
            Arrangement::Dense { unit } => {
                Piece { ty: &field.ty, arrangement, distance: unit.saturating_mul(field.first_scalar as u64) }
            }
            Arrangement::Explicit { .. } => {
                Piece { ty: &field.ty, arrangement: field.arrangement, distance: field.offset.into() }
            }
        })
    }

    pub fn element(&self, arrangement: Arrangement) -> Option<Piece<'_>> {
        let (TypeKind::Vector { element: ty, .. }
        | TypeKind::Matrix { column: ty, .. }
        | TypeKind::Array { element: ty, .. }) = &self.kind
        else {
            return None;
        };
        let distance = match (arrangement, &self.kind) {
            (Arrangement::Dense { unit }, _) => unit.saturating_mul(ty.scalars as u64),
            (_, TypeKind::Array { stride, .. }) => (*stride).into(),
            (Arrangement::Explicit { matrix_stride, is_row_major: false }, TypeKind::Matrix { .. })
            | (Arrangement::Explicit { matrix_stride, is_row_major: true }, TypeKind::Vector { .. }) => {
                matrix_stride.into()
            }
            _ => ty.smallest as u64,
        };
        Some(Piece { ty, arrangement, distance })
    }

    /// Visits the scalars of a value at `offset` in the order of its registers, each with its own offset and number.
    pub fn for_each_scalar(&self, arrangement: Arrangement, offset: u64, visit: &mut impl FnMut(u64, Option<Number>)) {
        if let TypeKind::Number(number) = self.kind {
            visit(offset, Some(number));
        } else if self.scalars == 0 {
            // There is nothing to visit, however many empty parts it has.
        } else if let Some(element) = self.element(arrangement) {
            for index in 0..u64::from(self.count().unwrap_or(0)) {
                let offset = offset.saturating_add(index.saturating_mul(element.distance));
                element.ty.for_each_scalar(element.arrangement, offset, visit);
            }
        } else if self.fields().is_empty() {
            visit(offset, None);
        } else {
            for field in (0..self.fields().len()).filter_map(|index| self.field(arrangement, index)) {
                field.ty.for_each_scalar(field.arrangement, offset.saturating_add(field.distance), visit);
            }
        }
    }

    /// The number in each register of a value.
    pub fn numbers(&self) -> Vec<Option<Number>> {
        let mut numbers = Vec::new();
        self.for_each_scalar(Arrangement::REGISTERS, 0, &mut |_, number| numbers.push(number));
        numbers
    }
}
