//! The walk over all numbers and addresses in a block of memory.

use std::sync::Arc;

use crate::analysis::interface::{MatrixLayout, ScalarType, Shape, TypeLayout};
use crate::module::Id;

/// The type of what a buffer or the push constants hold.
#[derive(Clone, Debug)]
pub struct Content {
    pub layout: Arc<TypeLayout>,
    /// If it is not 0, the type repeats at this distance, as behind a pointer that can be indexed.
    pub stride: u32,
}

#[derive(Clone, Copy)]
pub enum PathStep {
    Member { structure: Id, index: u32 },
    Element(u32),
}

/// A scalar, a vector, a matrix or an address.
pub struct Field<'a> {
    pub path: &'a [PathStep],
    pub layout: &'a TypeLayout,
    pub offset: u64,
    matrix: MatrixLayout,
}

impl Field<'_> {
    /// The offset and type of each scalar, column by column.
    pub fn scalars(&self) -> impl Iterator<Item = (u64, ScalarType)> {
        let (scalar, columns, rows, matrix) = match self.layout.shape {
            Shape::Scalar(scalar) => (Some(scalar), 1, 1, MatrixLayout::default()),
            Shape::Vector { scalar, count, .. } => (Some(scalar), 1, count, MatrixLayout::default()),
            Shape::Matrix { scalar, columns, rows, .. } => (Some(scalar), columns, rows, self.matrix),
            _ => (None, 0, 0, self.matrix),
        };
        (0..columns * rows).filter_map(move |at| {
            scalar.map(|scalar| (self.offset + matrix.offset(scalar, at / rows, at % rows), scalar))
        })
    }
}

impl Content {
    pub fn single(layout: &Arc<TypeLayout>) -> Self {
        Self { layout: layout.clone(), stride: 0 }
    }

    /// The bytes that it takes if a runtime array has this many elements.
    pub fn size(&self, elements: u64) -> u64 {
        let mut size = self.layout.size(MatrixLayout::default()).max(elements * u64::from(self.stride));
        for member in self.layout.members() {
            if let Shape::Array { length: None, stride, .. } = member.layout.shape {
                size = size.max(u64::from(member.offset) + elements * u64::from(stride));
            }
        }
        size
    }

    /// Visits the fields in the order of their declaration. Arrays end after `length` bytes.
    pub fn for_each_field(&self, length: usize, visit: impl FnMut(Field)) {
        // No sound layout comes near this many steps; one whose parts overlap could take any time.
        let mut walk = Walk { visit, length: length as u64, steps_left: 8 * length + 4096, path: Vec::new() };
        match self.stride {
            0 => walk.part(&self.layout, 0, MatrixLayout::default()),
            stride => walk.elements(&self.layout, None, stride, 0, MatrixLayout::default()),
        };
    }
}

struct Walk<F> {
    visit: F,
    length: u64,
    steps_left: usize,
    path: Vec<PathStep>,
}

impl<F: FnMut(Field)> Walk<F> {
    /// Gives `None` once the steps are used up.
    fn part(&mut self, layout: &TypeLayout, offset: u64, matrix: MatrixLayout) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        match layout.shape {
            Shape::Array { ref element, length, stride } => self.elements(element, length, stride, offset, matrix)?,
            Shape::Struct { ref members, .. } => {
                for (index, member) in (0..).zip(members) {
                    self.path.push(PathStep::Member { structure: layout.id, index });
                    self.part(&member.layout, offset + u64::from(member.offset), member.matrix)?;
                    self.path.pop();
                }
            }
            _ => (self.visit)(Field { path: &self.path, layout, offset, matrix }),
        }
        Some(())
    }

    fn elements(
        &mut self,
        element: &TypeLayout,
        count: Option<u32>,
        stride: u32,
        offset: u64,
        matrix: MatrixLayout,
    ) -> Option<()> {
        for index in 0..count.unwrap_or(u32::MAX) {
            let start = offset + u64::from(index) * u64::from(stride);
            if start >= self.length {
                break;
            }
            self.path.push(PathStep::Element(index));
            self.part(element, start, matrix)?;
            self.path.pop();
        }
        Some(())
    }
}

/// Writes the low `size` bytes of `bits`, unless they would reach past the end.
pub fn put(bytes: &mut [u8], offset: u64, size: usize, bits: u64) {
    let rest = usize::try_from(offset).ok().and_then(|offset| bytes.get_mut(offset..));
    if let Some(target) = rest.and_then(|rest| rest.get_mut(..size)) {
        target.copy_from_slice(&bits.to_le_bytes()[..size]);
    }
}
