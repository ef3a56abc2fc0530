//! Vulkan's formats for texels, attributes and attachments, and the bytes of a value in them.

use ash::vk::Format;

use crate::analysis::interface::{ScalarKind, ScalarType};
use crate::data::{TexelEncoding, TexelFormat};

/// One texel or attribute.
#[derive(Clone, Debug, PartialEq)]
pub struct FormattedValue {
    pub format: Format,
    pub layout: TexelFormat,
    /// One for each channel, as a shader reads it. Generated values are small, so an `f64` holds each exactly.
    pub channels: Vec<f64>,
}

impl FormattedValue {
    /// `None` if Vulkan has no such format.
    pub fn new(layout: TexelFormat, channels: &[f64]) -> Option<Self> {
        Some(Self { format: format_of(layout)?, layout, channels: channels.get(..layout.channels.len())?.to_vec() })
    }

    /// The channels as they lie in memory, where a normalized one is an integer.
    pub fn stored(&self) -> impl Iterator<Item = f64> {
        self.channels.iter().zip(self.layout.channels).map(|(value, bits)| match self.layout.encoding {
            TexelEncoding::Unorm => value * f64::from((1 << bits) - 1),
            TexelEncoding::Snorm => value * f64::from((1 << (bits - 1)) - 1),
            _ => *value,
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        if self.layout.is_packed() {
            // Such texels are generated as zeros.
            return vec![0; 4];
        }
        let mut bytes = Vec::new();
        for (value, &bits) in self.stored().zip(self.layout.channels) {
            let encoded = match self.layout.encoding {
                TexelEncoding::Float | TexelEncoding::Depth => {
                    ScalarType { kind: ScalarKind::Float, bits }.encode_float(value)
                }
                _ => value as i64 as u64,
            };
            bytes.extend_from_slice(&encoded.to_le_bytes()[..bits as usize / 8]);
        }
        bytes
    }
}

/// The channels of stored texels as a shader would read them: one word each, or two for 64 bits.
pub fn read_texels(layout: TexelFormat, bytes: &[u8]) -> Vec<u32> {
    let mut words = Vec::new();
    for texel in bytes.chunks_exact(layout.channels.iter().sum::<u32>() as usize / 8) {
        let mut start = 0;
        for &bits in layout.channels {
            let window = texel[start / 8..].iter().take(8).rev().fold(0, |window, byte| window << 8 | u64::from(*byte));
            let scalar = ScalarType { kind: ScalarKind::Signed, bits };
            let stored = scalar.truncate(window >> (start % 8));
            let largest = scalar.truncate(u64::MAX);
            let float = |value: f32| u64::from(value.to_bits());
            let value = match layout.encoding {
                TexelEncoding::Signed => scalar.sign_extend(stored) as u64,
                TexelEncoding::Unorm => float(stored as f32 / largest as f32),
                TexelEncoding::Snorm => float((scalar.sign_extend(stored) as f32 / (largest / 2) as f32).max(-1.0)),
                // Floats of 10 and 11 bits are those of 16 without the sign and the last digits.
                TexelEncoding::Float if bits <= 16 => {
                    float(half::f16::from_bits((stored << 15u32.saturating_sub(bits)) as u16).to_f32())
                }
                TexelEncoding::Unsigned | TexelEncoding::Float | TexelEncoding::Depth => stored,
            };
            words.extend(&[value as u32, (value >> 32) as u32][..bits.div_ceil(32) as usize]);
            start += bits as usize;
        }
    }
    words
}

/// The encoding that passes a scalar through unchanged.
pub fn encoding_of(scalar: ScalarType) -> TexelEncoding {
    match scalar.kind {
        ScalarKind::Float | ScalarKind::OtherFloat => TexelEncoding::Float,
        ScalarKind::Signed => TexelEncoding::Signed,
        ScalarKind::Unsigned | ScalarKind::Bool => TexelEncoding::Unsigned,
    }
}

pub fn format_of(layout: TexelFormat) -> Option<Format> {
    // Vulkan numbers the formats of one set of channels in a row, by their encodings.
    let first = match layout.channels {
        _ if layout.encoding == TexelEncoding::Depth => return Some(Format::D32_SFLOAT),
        [11, 11, 10] => return Some(Format::B10G11R11_UFLOAT_PACK32),
        [10, 10, 10, 2] => Format::A2B10G10R10_UNORM_PACK32,
        [8] => Format::R8_UNORM,
        [8, 8] => Format::R8G8_UNORM,
        [8, 8, 8, 8] => Format::R8G8B8A8_UNORM,
        [16] => Format::R16_UNORM,
        [16, 16] => Format::R16G16_UNORM,
        [16, 16, 16, 16] => Format::R16G16B16A16_UNORM,
        [32] => Format::R32_UINT,
        [32, 32] => Format::R32G32_UINT,
        [32, 32, 32, 32] => Format::R32G32B32A32_UINT,
        [64] => Format::R64_UINT,
        [64, 64] => Format::R64G64_UINT,
        [64, 64, 64] => Format::R64G64B64_UINT,
        [64, 64, 64, 64] => Format::R64G64B64A64_UINT,
        _ => return None,
    };
    let position = match (layout.channels[0], layout.encoding) {
        (..=16, TexelEncoding::Unorm) | (32.., TexelEncoding::Unsigned) => 0,
        (..=16, TexelEncoding::Snorm) | (32.., TexelEncoding::Signed) => 1,
        (32.., TexelEncoding::Float) => 2,
        (..=16, TexelEncoding::Unsigned) => 4,
        (..=16, TexelEncoding::Signed) => 5,
        (16, TexelEncoding::Float) => 6,
        _ => return None,
    };
    Some(Format::from_raw(first.as_raw() + position))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_texels_read_as_in_a_shader() {
        let floats = |values: &[f32]| Vec::from_iter(values.iter().map(|value| value.to_bits()));
        let cases: [(_, &[u32], &[u8], _); 6] = [
            (TexelEncoding::Snorm, &[8, 8], &[0x80, 0x7f], floats(&[-1.0, 1.0])),
            (TexelEncoding::Float, &[16], &[0, 0xbc], floats(&[-1.0])),
            (TexelEncoding::Float, &[11, 11, 10], &0x8000_03c0u32.to_le_bytes(), floats(&[1.0, 0.0, 2.0])),
            (TexelEncoding::Unorm, &[10, 10, 10, 2], &0xc00f_fc00u32.to_le_bytes(), floats(&[0.0, 1.0, 0.0, 1.0])),
            (TexelEncoding::Signed, &[16], &[0xfe, 0xff], vec![-2i32 as u32]),
            (TexelEncoding::Unsigned, &[64], &[1, 0, 0, 0, 2, 0, 0, 0], vec![1, 2]),
        ];
        for (encoding, channels, bytes, words) in cases {
            assert_eq!(read_texels(TexelFormat { encoding, channels }, bytes), words, "{encoding:?} {channels:?}");
        }
    }

    #[test]
    fn each_encoding_has_its_format_and_bytes() {
        let cases: [(TexelEncoding, &[u32], Format, &[u8]); 9] = [
            (TexelEncoding::Unorm, &[8, 8], Format::R8G8_UNORM, &[0xff, 0]),
            (TexelEncoding::Snorm, &[16], Format::R16_SNORM, &[0xff, 0x7f]),
            (TexelEncoding::Unsigned, &[8], Format::R8_UINT, &[1]),
            (TexelEncoding::Signed, &[16, 16], Format::R16G16_SINT, &[1, 0, 0, 0]),
            (TexelEncoding::Float, &[16], Format::R16_SFLOAT, &[0, 0x3c]),
            (TexelEncoding::Float, &[32], Format::R32_SFLOAT, &[0, 0, 0x80, 0x3f]),
            (TexelEncoding::Depth, &[32], Format::D32_SFLOAT, &[0, 0, 0x80, 0x3f]),
            (TexelEncoding::Signed, &[64], Format::R64_SINT, &[1, 0, 0, 0, 0, 0, 0, 0]),
            (TexelEncoding::Unsigned, &[10, 10, 10, 2], Format::A2B10G10R10_UINT_PACK32, &[0; 4]),
        ];
        for (encoding, channels, format, bytes) in cases {
            let value = FormattedValue::new(TexelFormat { encoding, channels }, &[1.0, 0.0, 0.0, 0.0]).unwrap();
            assert_eq!((value.format, &value.to_bytes()[..]), (format, bytes));
        }
    }
}
