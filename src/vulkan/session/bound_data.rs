//! The data of a run on the device: putting it there, and reading back what the shaders may have changed.

use std::collections::BTreeMap;

use ash::vk::{self, BufferUsageFlags, DescriptorType};

use super::buffers::HostBuffer;
use super::commands::Commands;
use super::descriptors::SetLayouts;
use super::images::{DeviceImage, sampler, texel_buffer};
use super::open_device::OpenDevice;
use crate::analysis::interface::Binding;
use crate::data::{Block, Outputs, padded_words};
use crate::vulkan::blueprint::{Blueprint, BoundResource};
use crate::vulkan::error::RunError;
use crate::vulkan::formats::read_texels;

pub struct BoundData<'a> {
    buffers: BTreeMap<Binding, HostBuffer>,
    push_constants: Vec<u8>,
    /// The copies of each image.
    images: BTreeMap<Binding, Vec<DeviceImage>>,
    /// The copies of each texel buffer, and the buffers from which each image is filled and into which it is read.
    texels: BTreeMap<Binding, Vec<HostBuffer>>,
    sets: Vec<vk::DescriptorSet>,
    blueprint: &'a Blueprint,
    layouts: &'a SetLayouts,
}

impl<'a> BoundData<'a> {
    pub fn new(commands: &Commands, blueprint: &'a Blueprint, layouts: &'a SetLayouts) -> Result<Self, RunError> {
        let (buffers, images, texels) = Default::default();
        let (sets, push_constants) =
            (layouts.allocate(commands.device, blueprint)?, blueprint.data.push_constants.clone());
        let mut bound = Self { buffers, push_constants, images, texels, sets, blueprint, layouts };
        for (binding, resource) in &blueprint.bindings {
            bound.write(commands, *binding, resource)?;
        }
        bound.link_addresses(commands.device)?;
        Ok(bound)
    }

    fn write(&mut self, commands: &Commands, binding: Binding, resource: &BoundResource) -> Result<(), RunError> {
        let (device, count) = (commands.device, resource.count as usize);
        let update = |write: vk::WriteDescriptorSet| unsafe { device.update_descriptor_sets(&[write], &[]) };
        let write = vk::WriteDescriptorSet::default()
            .dst_set(self.sets[binding.set as usize])
            .dst_binding(binding.binding)
            .descriptor_type(resource.kind);
        match (resource.kind, &resource.image) {
            (DescriptorType::UNIFORM_BUFFER | DescriptorType::STORAGE_BUFFER, _) => {
                let usage = BufferUsageFlags::UNIFORM_BUFFER | BufferUsageFlags::STORAGE_BUFFER;
                let buffer = HostBuffer::new(device, usage, &self.blueprint.data.buffers[&binding].elements)?;
                update(write.buffer_info(&Vec::from_iter(buffer.ranges())));
                self.buffers.insert(binding, buffer);
            }
            (DescriptorType::UNIFORM_TEXEL_BUFFER | DescriptorType::STORAGE_TEXEL_BUFFER, Some(image)) => {
                let copies = (0..image.data.copies).map(|_| texel_buffer(device, image));
                let (buffers, views): (Vec<_>, Vec<_>) = copies.collect::<Result<_, _>>()?;
                update(write.texel_buffer_view(&Vec::from_iter(views.into_iter().cycle().take(count))));
                self.texels.insert(binding, buffers);
            }
            (kind, image) => {
                let mut info = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
                if matches!(kind, DescriptorType::SAMPLER | DescriptorType::COMBINED_IMAGE_SAMPLER) {
                    info.sampler = sampler(device, resource.compares)?;
                }
                let mut infos = vec![info; count];
                if let Some(image) = image {
                    let copies = (0..image.data.copies).map(|_| DeviceImage::filled(commands, kind, image));
                    let (buffers, images): (Vec<_>, Vec<_>) = copies.collect::<Result<_, _>>()?;
                    infos.iter_mut().zip(images.iter().cycle()).for_each(|(info, image)| info.image_view = image.view);
                    self.images.insert(binding, images);
                    self.texels.insert(binding, buffers);
                }
                update(write.image_info(&infos));
            }
        }
        Ok(())
    }

    /// Makes the buffers that addresses lead to, and puts their real addresses in the place of the made-up ones.
    fn link_addresses(&mut self, device: &OpenDevice) -> Result<(), RunError> {
        let data = &self.blueprint.data;
        // A holder comes before the buffers that it leads to.
        for pointer in &data.pointers {
            let usage = BufferUsageFlags::STORAGE_BUFFER | BufferUsageFlags::SHADER_DEVICE_ADDRESS;
            let target = HostBuffer::new(device, usage, &data.buffers[&pointer.target].elements)?;
            let address = device.address_of(target.handle).to_le_bytes();
            self.buffers.insert(pointer.target, target);
            let holder = match pointer.holder {
                Block::Buffer(binding) => self.buffers.get_mut(&binding).map(|held| held.element_mut(pointer.element)),
                Block::PushConstants | Block::Input(_) => Some(&mut self.push_constants[..]),
            };
            if let Some(bytes) = holder {
                bytes[pointer.offset as usize..][..address.len()].copy_from_slice(&address);
            }
        }
        Ok(())
    }

    pub fn views(&self) -> BTreeMap<Binding, vk::ImageView> {
        self.images.iter().map(|(binding, copies)| (*binding, copies[0].view)).collect()
    }

    /// Binds the pipeline with all its data, once the images are filled.
    pub fn bind(&self, commands: &Commands, point: vk::PipelineBindPoint, pipeline: vk::Pipeline) {
        let (device, layouts) = (commands.device, self.layouts);
        commands.barrier(&[]);
        unsafe {
            device.cmd_bind_pipeline(commands.handle, point, pipeline);
            if !self.sets.is_empty() {
                device.cmd_bind_descriptor_sets(commands.handle, point, layouts.pipeline, 0, &self.sets, &[]);
            }
            if !layouts.push_stages.is_empty() {
                device.cmd_push_constants(
                    commands.handle,
                    layouts.pipeline,
                    layouts.push_stages,
                    0,
                    &self.push_constants,
                );
            }
        }
    }

    /// Copies the storage images to where the host can read them.
    pub fn copy_out(&self, commands: &Commands) {
        commands.barrier(&[]);
        for (binding, copies) in self.images.iter().filter(|(binding, _)| self.blueprint.data.images[binding].storage) {
            copies.iter().zip(&self.texels[binding]).for_each(|(image, buffer)| image.copy_to(commands, buffer));
        }
    }

    /// The storage buffers and storage images. The device must be idle.
    pub fn read(&self) -> Outputs {
        let (data, mut outputs) = (&self.blueprint.data, Outputs::default());
        for (binding, given) in data.buffers.iter().filter(|(_, given)| given.storage) {
            let words = match self.buffers.get(binding) {
                Some(buffer) => buffer.words(),
                // The user gave it, but the code does not use it.
                None => given.elements.iter().flat_map(|bytes| padded_words(bytes)).collect(),
            };
            let mut words: Vec<_> = words.into_iter().map(Some).collect();
            // An address differs from run to run.
            for pointer in data.pointers.iter().filter(|pointer| pointer.holder == Block::Buffer(*binding)) {
                let first = pointer.element * given.length().div_ceil(4) + pointer.offset as usize / 4;
                words[first..][..2].fill(None);
            }
            outputs.buffers.insert(*binding, words);
        }
        for (binding, image) in data.images.iter().filter(|(_, image)| image.storage) {
            let copies = self.texels[binding].iter().flat_map(HostBuffer::read);
            let words = copies.flat_map(|bytes| read_texels(image.format, bytes));
            outputs.images.insert(*binding, words.map(Some).collect());
        }
        outputs
    }
}
