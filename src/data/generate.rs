//! Values made from a seed. Each depends only on where it lies and on its type, so it stays while the module shrinks.

use crate::analysis::interface::{Binding, MatrixLayout, ScalarKind, ScalarType, Shape, TypeLayout};

/// Where values go.
#[derive(Clone, Copy)]
pub enum Stream {
    Descriptor { binding: Binding, element: u32 },
    PushConstants,
    Inputs,
}

#[derive(Clone, Copy)]
pub struct Generator {
    seed: u64,
    key: u64,
}

impl Generator {
    pub fn new(seed: u64, stream: Stream) -> Self {
        let parts = match stream {
            Stream::Descriptor { binding, element } => [0, binding.set, binding.binding, element],
            Stream::PushConstants => [1, 0, 0, 0],
            Stream::Inputs => [2, 0, 0, 0],
        };
        Self { seed, key: parts.into_iter().fold(mix(seed), |key, part| mix(key ^ u64::from(part))) }
    }

    /// The bits of the scalar at a position.
    ///
    /// Integers are small, since they become indices and loop bounds. Floats are sixteenths, which every width holds
    /// exactly. The ranges take turns from seed to seed, and the first is the most likely to keep a shader defined.
    pub fn scalar(self, position: u64, scalar: ScalarType) -> u64 {
        if self.seed == 0 {
            return 0;
        }
        let random = mix(self.key ^ position);
        let between = |low: i64, high: i64| low + (random % (high - low + 1) as u64) as i64;
        let integer = match (scalar.kind, self.seed % 4) {
            (ScalarKind::Float, 1) => return scalar.encode_float(between(1, 15) as f64 / 16.0),
            (ScalarKind::Float, 3) => return scalar.encode_float(between(1, 64) as f64 / 16.0),
            (ScalarKind::Float, _) => return scalar.encode_float((between(-32, 31) * 2 + 1) as f64 / 16.0),
            (ScalarKind::OtherFloat, _) => 0,
            (ScalarKind::Bool, _) => between(0, 1),
            (_, 1) => between(1, 3),
            (_, 2) => between(0, 7),
            (_, 3) => between(1, 31),
            (ScalarKind::Signed, _) => between(-100, 100),
            (ScalarKind::Unsigned, _) => between(0, 127),
        };
        scalar.truncate(integer as u64)
    }

    /// Gives each scalar of a block its value. Padding and addresses stay as they are.
    pub fn fill(self, bytes: &mut [u8], block: &TypeLayout) {
        if self.seed != 0 {
            // No sound layout comes near this; one whose parts overlap could take any time.
            let steps_left = 8 * bytes.len() + 4096;
            Filler { generator: self, bytes, steps_left }.visit(block, 0, MatrixLayout::default());
        }
    }
}

/// The output function of SplitMix64. It is written out since a seed must give the same data in every release.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

struct Filler<'a> {
    generator: Generator,
    bytes: &'a mut [u8],
    steps_left: usize,
}

impl Filler<'_> {
    /// Gives `None` once the steps are used up.
    fn visit(&mut self, layout: &TypeLayout, offset: u64, matrix: MatrixLayout) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        match layout.shape {
            Shape::Scalar(scalar) => self.put(offset, scalar),
            Shape::Vector { scalar, count, .. } => {
                for index in 0..u64::from(count) {
                    self.put(offset + index * scalar.bytes() as u64, scalar);
                }
            }
            Shape::Matrix { scalar, columns, rows, .. } => {
                for column in 0..columns {
                    for row in 0..rows {
                        self.put(offset + matrix.offset(scalar, column, row), scalar);
                    }
                }
            }
            Shape::Array { ref element, length, stride } => {
                for index in 0..u64::from(length.unwrap_or(u32::MAX)) {
                    let start = offset + index * u64::from(stride);
                    if start >= self.bytes.len() as u64 {
                        break;
                    }
                    self.visit(element, start, matrix)?;
                }
            }
            Shape::Struct { ref members, .. } => {
                for member in members {
                    self.visit(&member.layout, offset + u64::from(member.offset), member.matrix)?;
                }
            }
            _ => {}
        }
        Some(())
    }

    fn put(&mut self, offset: u64, scalar: ScalarType) {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.bytes.get_mut(offset..));
        if let Some(target) = rest.and_then(|rest| rest.get_mut(..scalar.bytes())) {
            target.copy_from_slice(&self.generator.scalar(offset, scalar).to_le_bytes()[..scalar.bytes()]);
        }
    }
}
