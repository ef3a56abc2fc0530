//! All that one run starts with. A driver and the evaluator get the same.

use std::collections::BTreeMap;

use spirv::BuiltIn;

use super::buffers::{BufferData, BufferMaker, Pointer, address_of};
use super::error::DataError;
use super::generate::{Generator, Stream};
use super::image::{IMAGE_LIMIT_MIB, ImageData};
use super::options::DataOptions;
use super::place::{Block, Place, Setting};
use crate::analysis::interface::{Binding, Descriptor, Interface, Slot, SlotPlace};

/// The `FragCoord` of the only pixel.
pub const FIRST_PIXEL: [f32; 4] = [0.5, 0.5, 0.5, 1.0];

#[derive(Clone, Debug, Default)]
pub struct RunData {
    /// The buffers that the code uses, the declared ones that the user gave, and those behind addresses.
    pub buffers: BTreeMap<Binding, BufferData>,
    /// Whole words, and empty if the code uses none.
    pub push_constants: Vec<u8>,
    /// The addresses in the buffers and push constants that are not null.
    pub pointers: Vec<Pointer>,
    pub images: BTreeMap<Binding, ImageData>,
    pub groups: [u32; 3],
    /// The number of the one instance that is drawn.
    pub instance: u32,
    /// See [`DataOptions::ignores_undefined_outputs`].
    pub ignores_undefined_outputs: bool,
    seed: u64,
    /// What was set for inputs.
    values: BTreeMap<Place, Setting>,
}

impl RunData {
    pub fn new(interfaces: &[&Interface], options: &DataOptions) -> Result<Self, DataError> {
        let size = interfaces.iter().find_map(|interface| interface.workgroup_size).unwrap_or([1; 3]);
        let invocations = std::array::from_fn(|axis| u64::from(size[axis]) * u64::from(options.groups[axis]));
        let mut images = BTreeMap::new();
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
                images.entry(binding).or_insert(ImageData::new(descriptor, image, invocations, options));
            }
        }

        if images.values().map(ImageData::bytes).sum::<u64>() > IMAGE_LIMIT_MIB << 20 {
            return Err(DataError::ImagesTooLarge { limit_mib: IMAGE_LIMIT_MIB });
        }
        // A runtime array has a few elements for each invocation.
        let array_length = invocations.into_iter().fold(4, u64::saturating_mul).clamp(64, 1 << 16);
        let mut maker = BufferMaker::new(options, options.array_length.map_or(array_length, u64::from));
        for (binding, mut aliases) in blocks {
            if aliases.iter().any(|alias| alias.used) {
                aliases.retain(|alias| alias.used);
            }
            maker.add_buffer(binding, &aliases)?;
        }
        maker.add_push_constants(interfaces)?;
        for interface in interfaces.iter().filter(|interface| interface.uses_addresses) {
            maker.add_addressed_buffers(interface)?;
        }
        let BufferMaker { buffers, push_constants, pointers, .. } = maker;
        let DataOptions { groups, seed, ignores_undefined_outputs, .. } = *options;
        let (instance, values) = (options.instance.unwrap_or(0), options.values.clone());
        Ok(Self {
            buffers,
            push_constants,
            pointers,
            images,
            groups,
            instance,
            ignores_undefined_outputs,
            seed,
            values,
        })
    }

    /// Of the buffers and storage images. The texels of other images can be worked out one by one.
    pub fn stored_bytes(&self) -> u64 {
        let buffers = self.buffers.values().map(|buffer| (buffer.length() * buffer.elements.len()) as u64);
        buffers.chain(self.images.values().filter(|image| image.storage).map(ImageData::bytes)).sum()
    }

    /// The made-up address of a buffer in [`Binding::ADDRESSED_SET`].
    pub fn address_of(buffer: Binding) -> u64 {
        address_of(buffer)
    }

    /// The bits of an input of the first vertex or pixel. Every vertex has the same value at a location.
    ///
    /// `None` for a built-in that the device chooses, or that differs among the invocations of a workgroup.
    pub fn input(&self, slot: &Slot) -> Option<u64> {
        use BuiltIn::*;
        match slot.place {
            SlotPlace::Location { location, component } => {
                if let Some(setting) = self.values.get(&Place { block: Block::Input(location), offset: component }) {
                    return Some(slot.scalar.truncate(setting.bits));
                }
                let position = u64::from(location) * 4 + u64::from(component);
                Some(Generator::new(self.seed, Stream::Inputs).scalar(position, slot.scalar))
            }
            SlotPlace::BuiltIn { built_in, index } => match built_in {
                FragCoord => Some(slot.scalar.encode_float((*FIRST_PIXEL.get(index as usize)?).into())),
                FrontFacing => Some(1),
                // The one pixel has one sample.
                SampleMask if index == 0 => Some(1),
                InstanceIndex | BaseInstance => Some(self.instance.into()),
                VertexIndex | BaseVertex | DrawIndex | ViewIndex | DeviceIndex => Some(0),
                PrimitiveId | SampleId | HelperInvocation => Some(0),
                _ => None,
            },
        }
    }
}
