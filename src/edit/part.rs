//! Ways to choose from a list, so that a long one shrinks in few steps: all, each half, and so on down to single items.

use std::ops::Range;

/// One of the `2^depth` equal pieces of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    depth: u32,
    piece: u32,
}

impl Part {
    /// The different parts of a list of `count` items, the largest first.
    pub fn all(count: usize) -> impl Iterator<Item = Self> {
        let depths = 0..=count.next_power_of_two().ilog2();
        let parts = depths.flat_map(|depth| (0..1 << depth).map(move |piece| Self { depth, piece }));
        parts.filter(move |part| {
            let range = part.range(count);
            !range.is_empty() && part.parent().is_none_or(|parent| parent.range(count) != range)
        })
    }

    fn parent(self) -> Option<Self> {
        Some(Self { depth: self.depth.checked_sub(1)?, piece: self.piece / 2 })
    }

    pub fn range(self, count: usize) -> Range<usize> {
        let piece = self.piece as usize;
        (count * piece) >> self.depth..(count * (piece + 1)) >> self.depth
    }

    /// The chance of this part, given that of the whole: once the whole has failed, half of its halves will.
    pub fn chance(self, whole: f32) -> f32 {
        if self.depth == 0 { whole } else { whole.min(0.44) * 0.9_f32.powi(self.depth as i32 - 1) }
    }
}
