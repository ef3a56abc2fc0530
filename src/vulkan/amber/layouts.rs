//! Whether a block is laid out more tightly than Vulkan 1.1 allows without a feature.

use rustc_hash::FxHashMap;

use crate::analysis::interface::{MatrixLayout, Shape, TypeLayout};
use crate::module::Id;

/// Follows "Offset and Stride Assignment" of the Vulkan specification.
pub fn is_tight(block: &TypeLayout, is_uniform: bool) -> bool {
    let mut check = LayoutCheck { least: if is_uniform { 16 } else { 1 }, structs: FxHashMap::default() };
    check.alignment(block, MatrixLayout::default()).is_none()
}

struct LayoutCheck {
    /// The least alignment of an array, a matrix or a struct.
    least: u64,
    /// Types share their parts, so each struct is looked at only once.
    structs: FxHashMap<Id, Option<u64>>,
}

impl LayoutCheck {
    /// `None` if a part of the type is not aligned.
    fn alignment(&mut self, layout: &TypeLayout, matrix: MatrixLayout) -> Option<u64> {
        let of_vector = |bytes: usize, count: u32| bytes as u64 * u64::from(count.next_power_of_two().min(4));
        let (alignment, stride) = match layout.shape {
            Shape::Vector { scalar, count, .. } => return Some(of_vector(scalar.bytes(), count)),
            Shape::Matrix { scalar, columns, rows, .. } => {
                (of_vector(scalar.bytes(), if matrix.row_major { columns } else { rows }), matrix.stride)
            }
            Shape::Array { ref element, stride, .. } => (self.alignment(element, matrix)?, stride),
            Shape::Struct { .. } => {
                if !self.structs.contains_key(&layout.id) {
                    let alignment = self.of_struct(layout);
                    self.structs.insert(layout.id, alignment);
                }
                (self.structs[&layout.id]?, 0)
            }
            _ => return Some(layout.packed_size.max(1)),
        };
        Some(alignment.max(self.least)).filter(|alignment| u64::from(stride).is_multiple_of(*alignment))
    }

    fn of_struct(&mut self, layout: &TypeLayout) -> Option<u64> {
        let mut largest = 1;
        for member in layout.members() {
            let (alignment, offset) = (self.alignment(&member.layout, member.matrix)?, u64::from(member.offset));
            let is_aligned = match (&member.layout.shape, member.layout.packed_size) {
                // A vector may start at any of its scalars, but may not straddle 16 bytes without need.
                (Shape::Vector { .. }, size) => offset % 16 == 0 || offset % 16 + size <= 16,
                _ => offset.is_multiple_of(alignment),
            };
            largest = is_aligned.then_some(alignment)?.max(largest);
        }
        Some(largest)
    }
}
