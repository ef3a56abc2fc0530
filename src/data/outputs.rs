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
}

/// What the specification allows for each word of [`Outputs`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expected {
    pub buffers: BTreeMap<Binding, Vec<Allowed>>,
    pub outputs: BTreeMap<u32, Vec<Allowed>>,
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
