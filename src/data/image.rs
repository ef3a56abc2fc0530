//! The size and the texels of each image.

use spirv::Dim;

use super::generate::{Generator, Stream};
use super::options::DataOptions;
use super::texel::TexelFormat;
use crate::analysis::interface::{Descriptor, ImageType, ScalarType};

/// Holds the coordinates that small generated integers give.
const LEAST_SIDE: u64 = 8;
/// A larger array of storage images is one image many times.
const MOST_COPIES: u32 = 64;
const MOST_COPIED_TEXELS: u64 = 1 << 20;
/// For all images together.
pub const IMAGE_LIMIT_MIB: u64 = 1024;

/// An image with one level of detail, or a texel buffer. Samplers take the nearest texel and clamp to the edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageData {
    pub format: TexelFormat,
    pub scalar: ScalarType,
    pub extent: [u32; 3],
    /// Six for each cube.
    pub layers: u32,
    /// Whether it is a storage image whose texels are among the outputs. A multisampled one cannot be read back.
    pub storage: bool,
    /// The separate images of a descriptor array, which all start the same. If it is 1, the elements share one.
    pub copies: u32,
    /// Whether all texels are equal.
    pub is_uniform: bool,
    generator: Generator,
}

impl ImageData {
    /// `invocations` are those of the whole dispatch along each axis.
    pub(super) fn new(descriptor: &Descriptor, image: ImageType, invocations: [u64; 3], options: &DataOptions) -> Self {
        let least = options.image_side.map_or(LEAST_SIDE, u64::from);
        // Each invocation has a texel of its own, and a filter finds its neighbours.
        let side = |invocations: u64, most| invocations.saturating_add(2).max(least).min(most) as u32;
        let [x, y, z] = invocations;
        let extent = match image.dim {
            Dim::DimSubpassData => [1; 3],
            Dim::Dim1D | Dim::DimBuffer => [side(x.saturating_mul(y).saturating_mul(z), 4096), 1, 1],
            Dim::Dim3D => invocations.map(|along| side(along, 64)),
            Dim::DimCube => [side(x.max(y), 64), side(x.max(y), 64), 1],
            // Only the user or the search asks for more than 512.
            _ => [side(x.min(510), 2048), side(y.min(510), 2048), 1],
        };
        let layers = if image.layered && image.dim != Dim::Dim3D { z.clamp(4, 16) as u32 } else { 1 };
        // Release 0.2.0 had images of one texel, so a seed's words depend on every lookup giving that texel.
        let is_sampled = !image.storage && image.dim != Dim::DimBuffer;
        let mut data = Self {
            format: TexelFormat::of(descriptor, image),
            scalar: image.scalar,
            extent,
            layers: if image.dim == Dim::DimCube { 6 * layers } else { layers },
            storage: image.storage && !image.multisampled,
            copies: 1,
            is_uniform: image.multisampled || (is_sampled && !options.distinct_texels),
            generator: Generator::new(options.seed, Stream::Descriptor { binding: descriptor.binding, element: 0 }),
        };
        let copied_texels = data.texel_count() as u64 * u64::from(descriptor.count);
        if data.storage && descriptor.count <= MOST_COPIES && copied_texels <= MOST_COPIED_TEXELS {
            data.copies = descriptor.count;
        }
        data
    }

    /// What a read gives, as four values of the image's scalar. It does not depend on the image's size.
    pub fn texel(&self, [x, y, z]: [u32; 3], layer: u32) -> [u64; 4] {
        let position = [layer, z, y, x].into_iter().fold(0, |position, along| position << 14 | u64::from(along));
        self.format.texel(self.generator, if self.is_uniform { 0 } else { position }, self.scalar)
    }

    /// In one copy.
    pub fn texel_count(&self) -> usize {
        self.extent.into_iter().chain([self.layers]).map(|along| along as usize).product()
    }

    /// Of all copies, with each channel as wide as a shader reads it.
    pub fn bytes(&self) -> u64 {
        let texel = self.format.channels.len() * self.scalar.bytes();
        self.texel_count() as u64 * texel as u64 * u64::from(self.copies)
    }

    /// Those of one copy: row by row, then slice by slice, then layer by layer.
    pub fn texels(&self) -> impl Iterator<Item = [u64; 4]> {
        let [width, height, depth] = self.extent;
        (0..self.texel_count() as u32).map(move |at| {
            self.texel([at % width, at / width % height, at / width / height % depth], at / width / height / depth)
        })
    }
}
