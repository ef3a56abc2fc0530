//! A second pipeline around a lone vertex shader, which records its outputs in a buffer.

use std::collections::BTreeMap;

use spirv::ExecutionModel;

use crate::analysis::interface::{Binding, Interface, SlotPlace};
use crate::data::Allowed;
use crate::vulkan::partner::vertex_recorder;

/// No device has as many locations.
const LOCATION_LIMIT: u32 = 1024;

pub struct VertexRecord {
    /// The further stage.
    pub recorder: Vec<u8>,
    pub binding: Binding,
    /// Whether each word of the buffer is a component of an output.
    is_output: Vec<bool>,
}

impl VertexRecord {
    /// `None` unless this is a vertex shader with an output at a location.
    pub fn of(vertex: &Interface) -> Option<Self> {
        let mut is_output = Vec::new();
        let outputs = vertex.outputs.iter().filter(|output| !output.is_built_in());
        for slot in outputs.flat_map(|output| &output.slots).filter(|_| vertex.stage == ExecutionModel::Vertex) {
            let SlotPlace::Location { location: location @ ..LOCATION_LIMIT, component } = slot.place else {
                return None;
            };
            let start = (4 * location + component) as usize;
            let end = start + slot.scalar.bytes().div_ceil(4);
            is_output.resize(is_output.len().max(end.next_multiple_of(4)), false);
            is_output[start..end].fill(true);
        }
        let is_free = |binding: &Binding| vertex.descriptors.iter().all(|descriptor| descriptor.binding != *binding);
        let binding = (0..).map(|binding| Binding { set: 0, binding }).find(is_free)?;
        let locations = is_output.len() as u32 / 4;
        (locations > 0).then(|| Self {
            recorder: vertex_recorder(&vertex.outputs, locations, binding),
            binding,
            is_output,
        })
    }

    /// What the words of the buffer may be, given what the components of each location may be.
    pub fn allowed_words(&self, outputs: &BTreeMap<u32, Vec<Allowed>>) -> Vec<Allowed> {
        let allowed = |word: usize| outputs.get(&(word as u32 / 4))?.get(word % 4).copied();
        (0..self.is_output.len()).map(|word| allowed(word).unwrap_or(Allowed::Any)).collect()
    }

    /// The components of each location, from the words of the buffer.
    pub fn outputs(&self, words: &[Option<u32>]) -> BTreeMap<u32, Vec<Option<u32>>> {
        let mut outputs = BTreeMap::new();
        for (location, (words, is_output)) in (0..).zip(words.chunks(4).zip(self.is_output.chunks(4))) {
            if let Some(last) = is_output.iter().rposition(|is_output| *is_output) {
                let components = words.iter().zip(&is_output[..=last]);
                outputs.insert(location, components.map(|(word, is_output)| word.filter(|_| *is_output)).collect());
            }
        }
        outputs
    }
}
