//! Values made from a seed. Each depends only on where it lies and on its type, so it stays while the module shrinks.

use super::fields::{Content, put};
use crate::analysis::interface::{Binding, ScalarKind, ScalarType};

/// Where values go.
#[derive(Clone, Copy)]
pub enum Stream {
    Descriptor { binding: Binding, element: u32 },
    PushConstants,
    Inputs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub fn fill(self, bytes: &mut [u8], content: &Content) {
        if self.seed != 0 {
            content.for_each_field(bytes.len(), |field| {
                field
                    .scalars()
                    .for_each(|(offset, scalar)| put(bytes, offset, scalar.bytes(), self.scalar(offset, scalar)));
            });
        }
    }
}

/// The output function of SplitMix64. It is written out since a seed must give the same data in every release.
pub fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}
