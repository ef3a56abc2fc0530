//! The format of each image, and the values that a texel of it can hold.

use spirv::ImageFormat;

use super::generate::Generator;
use crate::analysis::interface::{Descriptor, ImageType, ScalarKind, ScalarType};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TexelEncoding {
    Float,
    Unorm,
    Snorm,
    Unsigned,
    Signed,
    /// A 32-bit float in a depth image.
    Depth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelFormat {
    pub encoding: TexelEncoding,
    /// The bits of red, green, blue and alpha, as far as the format has them.
    pub channels: &'static [u32],
}

impl TexelFormat {
    /// The format that the image's type names, or else one that holds any value of its scalar.
    pub fn of(descriptor: &Descriptor, image: ImageType) -> Self {
        use ImageFormat::*;
        if descriptor.compared {
            return Self { encoding: TexelEncoding::Depth, channels: &[32] };
        }
        let channels: &[u32] = match image.format {
            Unknown if image.scalar.bits == 64 => &[64],
            Unknown if descriptor.atomic => &[32],
            Unknown | Rgba32f | Rgba32i | Rgba32ui => &[32; 4],
            Rg32f | Rg32i | Rg32ui => &[32; 2],
            R32f | R32i | R32ui => &[32],
            Rgba16f | Rgba16 | Rgba16Snorm | Rgba16i | Rgba16ui => &[16; 4],
            Rg16f | Rg16 | Rg16Snorm | Rg16i | Rg16ui => &[16; 2],
            R16f | R16 | R16Snorm | R16i | R16ui => &[16],
            Rgba8 | Rgba8Snorm | Rgba8i | Rgba8ui => &[8; 4],
            Rg8 | Rg8Snorm | Rg8i | Rg8ui => &[8; 2],
            R8 | R8Snorm | R8i | R8ui => &[8],
            R64i | R64ui => &[64],
            R11fG11fB10f => &[11, 11, 10],
            Rgb10A2 | Rgb10a2ui => &[10, 10, 10, 2],
        };
        let encoding = match (image.format, image.scalar.kind) {
            (Rgba16 | Rg16 | R16 | Rgba8 | Rg8 | R8 | Rgb10A2, _) => TexelEncoding::Unorm,
            (Rgba16Snorm | Rg16Snorm | R16Snorm | Rgba8Snorm | Rg8Snorm | R8Snorm, _) => TexelEncoding::Snorm,
            (Rgba32i | Rg32i | R32i | Rgba16i | Rg16i | R16i | Rgba8i | Rg8i | R8i | R64i, _) => TexelEncoding::Signed,
            (Unknown, ScalarKind::Signed) => TexelEncoding::Signed,
            (_, ScalarKind::Signed | ScalarKind::Unsigned) => TexelEncoding::Unsigned,
            _ => TexelEncoding::Float,
        };
        Self { encoding, channels }
    }

    /// Whether the channels share one word instead of having whole bytes each.
    pub fn is_packed(self) -> bool {
        self.channels.iter().any(|bits| bits % 8 != 0)
    }

    /// What a read gives, as four values of the image's scalar that the format holds exactly.
    pub(super) fn texel(self, generator: Generator, position: u64, scalar: ScalarType) -> [u64; 4] {
        let one = if scalar.kind == ScalarKind::Float { scalar.encode_float(1.0) } else { 1 };
        let like = |kind| ScalarType { kind, ..scalar };
        let mut texel = [0, 0, 0, one];
        for (channel, value) in (4 * position..).zip(&mut texel[..self.channels.len()]) {
            *value = match self.encoding {
                _ if self.is_packed() => 0,
                TexelEncoding::Float => generator.scalar(channel, scalar),
                TexelEncoding::Unsigned => generator.scalar(channel, like(ScalarKind::Unsigned)),
                TexelEncoding::Signed => generator.scalar(channel, like(ScalarKind::Signed)),
                TexelEncoding::Unorm | TexelEncoding::Snorm | TexelEncoding::Depth => {
                    one * generator.scalar(channel, like(ScalarKind::Bool))
                }
            };
        }
        texel
    }
}
