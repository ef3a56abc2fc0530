//! What a run leaves behind, and what it may leave.

use std::collections::BTreeMap;

use crate::analysis::interface::Binding;
use crate::module::words::to_words;

/// 32-bit words, each `None` where it is not known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outputs {
    /// Each storage buffer, padded to whole words. The buffers of a descriptor array follow each other.
    pub buffers: BTreeMap<Binding, Vec<Option<u32>>>,
    /// The components of each output location, up to the last that is declared. Those of 16 bits are widened to 32.
    pub outputs: BTreeMap<u32, Vec<Option<u32>>>,
    /// The texels of each storage image in the order of [`ImageData::texels`](super::ImageData::texels), copy by copy.
    /// Each channel of the format is one word, as a shader would read it, or two if it has 64 bits.
    pub images: BTreeMap<Binding, Vec<Option<u32>>>,
    /// Set if a driver ran a compute shader that uses subgroups, and it is sure how it formed them.
    pub subgroups: Option<Subgroups>,
}

/// How a device divides a workgroup.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, serde::Deserialize))]
pub struct Subgroups {
    pub size: u32,
    /// The subgroup and the lane of each invocation, by its `LocalInvocationIndex`.
    pub seats: Vec<(u32, u32)>,
}

/// What the specification allows for each word of [`Outputs`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expected {
    pub buffers: BTreeMap<Binding, Vec<Allowed>>,
    pub outputs: BTreeMap<u32, Vec<Allowed>>,
    pub images: BTreeMap<Binding, Vec<Allowed>>,
    /// The inexact floats of 16 and 64 bits in each buffer. Their words are [`Allowed::Any`].
    pub other_floats: BTreeMap<Binding, Vec<FloatBounds>>,
    /// The size of a subgroup under which these values hold, if they depend on it.
    pub subgroup_size: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatBounds {
    /// In bytes, as is the size.
    pub offset: usize,
    pub size: usize,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowed {
    Any,
    Exactly(u32),
    /// A 32-bit float from the first to the second, both included.
    Between(f32, f32),
}

/// The words of a buffer, with zeros after an unfinished last one.
pub fn padded_words(bytes: &[u8]) -> Vec<u32> {
    to_words(&[bytes, &[0; 3]].concat()).collect()
}
