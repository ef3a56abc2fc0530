//! All that one run starts with. A driver and the evaluator get the same.

use std::collections::BTreeMap;

use spirv::BuiltIn;

use super::error::DataError;
use super::generate::{Generator, Stream};
use super::options::DataOptions;
use super::texel::TexelFormat;
use crate::analysis::interface::{
    Binding, Descriptor, Interface, MatrixLayout, Resource, Shape, Slot, SlotPlace, TypeLayout,
};

/// The `FragCoord` of the only pixel.
pub const FIRST_PIXEL: [f32; 4] = [0.5, 0.5, 0.5, 1.0];

/// The most that all generated buffers of a run may take.
const LIMIT_MIB: u64 = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BufferData {
    pub storage: bool,
    /// One buffer for each descriptor of the binding, all of one length.
    pub elements: Vec<Vec<u8>>,
}

impl BufferData {
    /// The bytes of each element.
    pub fn length(&self) -> usize {
        self.elements.first().map_or(0, Vec::len)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunData {
    /// The buffers that the code uses, and the declared ones that the user gave.
    pub buffers: BTreeMap<Binding, BufferData>,
    /// Whole words, and empty if the code uses none.
    pub push_constants: Vec<u8>,
    /// What a read gives from any image at a binding. An image is one texel large, with one level and one layer.
    pub texels: BTreeMap<Binding, [u64; 4]>,
    pub groups: [u32; 3],
    seed: u64,
}

impl RunData {
    pub fn new(interfaces: &[&Interface], options: &DataOptions) -> Result<Self, DataError> {
        let mut texels = BTreeMap::new();
        let mut blocks: BTreeMap<Binding, Vec<&Descriptor>> = BTreeMap::new();
        for descriptor in interfaces.iter().flat_map(|interface| &interface.descriptors) {
            let binding = descriptor.binding;
            if descriptor.resource.buffer_layout().is_some()
                && (descriptor.used || options.buffers.contains_key(&binding))
            {
                blocks.entry(binding).or_default().push(descriptor);
            }
            if let Some(image) = descriptor.resource.image()
                && descriptor.used
            {
                let generator = Generator::new(options.seed, Stream::Descriptor { binding, element: 0 });
                texels.entry(binding).or_insert(TexelFormat::of(descriptor, image).texel(generator, image.scalar));
            }
        }

        let mut maker = BufferMaker { options, runtime_length: runtime_length(interfaces, options), bytes_made: 0 };
        let mut buffers = BTreeMap::new();
        for (binding, mut aliases) in blocks {
            if aliases.iter().any(|alias| alias.used) {
                aliases.retain(|alias| alias.used);
            }
            buffers.insert(binding, maker.buffer(binding, &aliases)?);
        }
        let push_constants = maker.push_constants(interfaces)?;
        Ok(Self { buffers, push_constants, texels, groups: options.groups, seed: options.seed })
    }

    /// The bits of an input of the first vertex or pixel. Every vertex has the same value at a location.
    ///
    /// `None` for a built-in that the device chooses, or that differs among the invocations of a workgroup.
    pub fn input(&self, slot: &Slot) -> Option<u64> {
        use BuiltIn::*;
        match slot.place {
            SlotPlace::Location { location, component } => {
                let position = u64::from(location) * 4 + u64::from(component);
                Some(Generator::new(self.seed, Stream::Inputs).scalar(position, slot.scalar))
            }
            SlotPlace::BuiltIn { built_in, index } => match built_in {
                FragCoord => Some(slot.scalar.encode_float((*FIRST_PIXEL.get(index as usize)?).into())),
                FrontFacing => Some(1),
                VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex | ViewIndex | DeviceIndex => {
                    Some(0)
                }
                PrimitiveId | SampleId | HelperInvocation => Some(0),
                _ => None,
            },
        }
    }
}

/// The elements of a runtime array: at least 64, and a few for each invocation.
fn runtime_length(interfaces: &[&Interface], options: &DataOptions) -> u64 {
    let size = interfaces.iter().find_map(|interface| interface.workgroup_size).unwrap_or([1; 3]);
    size.into_iter().chain(options.groups).map(u64::from).fold(4, u64::saturating_mul).clamp(64, 1 << 16)
}

struct BufferMaker<'a> {
    options: &'a DataOptions,
    runtime_length: u64,
    bytes_made: u64,
}

impl BufferMaker<'_> {
    /// The buffers of a binding, which all these variables name.
    fn buffer(&mut self, binding: Binding, aliases: &[&Descriptor]) -> Result<BufferData, DataError> {
        let layouts: Vec<&TypeLayout> = aliases.iter().filter_map(|alias| alias.resource.buffer_layout()).collect();
        let count = aliases.iter().map(|alias| alias.count).max().unwrap_or(1);
        let given = self.options.buffers.get(&binding);
        let is_used = aliases.iter().any(|alias| alias.used);
        let length = match given {
            Some(bytes) if !is_used => bytes.len() as u64,
            // An edit may have made the block longer than the file.
            Some(bytes) => fixed_size(&layouts).max(bytes.len() as u64),
            None => layouts.iter().map(|layout| self.generated_size(layout)).max().unwrap_or(0),
        };
        let already_held = given.map_or(0, Vec::len);
        self.reserve(length.max(16).saturating_mul(count.into()).saturating_sub(already_held as u64))?;
        let make = |element| self.bytes(given, length, &layouts, Stream::Descriptor { binding, element });
        Ok(BufferData {
            storage: aliases.iter().any(|alias| matches!(alias.resource, Resource::StorageBuffer(_))),
            elements: (0..count).map(make).collect(),
        })
    }

    fn push_constants(&mut self, interfaces: &[&Interface]) -> Result<Vec<u8>, DataError> {
        let blocks = interfaces.iter().filter_map(|interface| interface.push_constants.as_ref());
        let layouts: Vec<&TypeLayout> = blocks.filter(|block| block.used).map(|block| &*block.layout).collect();
        if layouts.is_empty() {
            return Ok(Vec::new());
        }
        let length = fixed_size(&layouts).max(1);
        self.reserve(length)?;
        let given = self.options.push_constants.as_ref();
        Ok(self.bytes(given, length.next_multiple_of(4), &layouts, Stream::PushConstants))
    }

    fn bytes(&self, given: Option<&Vec<u8>>, length: u64, layouts: &[&TypeLayout], stream: Stream) -> Vec<u8> {
        let mut bytes = given.cloned().unwrap_or_default();
        bytes.resize(length.max(1) as usize, 0);
        if given.is_none() {
            // Where variables overlap, the first one's types decide.
            for layout in layouts.iter().rev() {
                Generator::new(self.options.seed, stream).fill(&mut bytes, layout);
            }
        }
        bytes
    }

    /// In whole words, with the elements of a runtime array at the end.
    fn generated_size(&self, block: &TypeLayout) -> u64 {
        let mut size = block.size(MatrixLayout::default());
        if let Shape::Struct { members, .. } = &block.shape {
            for member in members {
                if let Shape::Array { length: None, stride, .. } = member.layout.shape {
                    size = size.max(u64::from(member.offset) + self.runtime_length * u64::from(stride));
                }
            }
        }
        size.max(1).checked_next_multiple_of(4).unwrap_or(u64::MAX)
    }

    fn reserve(&mut self, bytes: u64) -> Result<(), DataError> {
        self.bytes_made = self.bytes_made.saturating_add(bytes);
        if self.bytes_made > LIMIT_MIB << 20 {
            return Err(DataError::TooLarge { limit_mib: LIMIT_MIB });
        }
        Ok(())
    }
}

fn fixed_size(layouts: &[&TypeLayout]) -> u64 {
    layouts.iter().map(|layout| layout.size(MatrixLayout::default())).max().unwrap_or(0)
}
