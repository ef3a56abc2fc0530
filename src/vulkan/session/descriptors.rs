//! Descriptor sets and push constants: their layouts, and their contents.

use std::collections::BTreeMap;

use ash::vk::{self, DescriptorType};

use super::buffers::HostBuffer;
use super::commands::Commands;
use super::images::{DeviceImage, sampler, texel_buffer};
use super::open_device::OpenDevice;
use crate::analysis::interface::Binding;
use crate::data::padded_words;
use crate::vulkan::blueprint::{Blueprint, BoundResource, stage_flag};
use crate::vulkan::device::DescriptorBudget;
use crate::vulkan::error::{NameCall, RunError};

pub struct SetLayouts {
    pub pipeline: vk::PipelineLayout,
    /// By the number of the set. One that no variable names is empty.
    sets: Vec<vk::DescriptorSetLayout>,
    push_stages: vk::ShaderStageFlags,
    budget: DescriptorBudget,
}

impl SetLayouts {
    pub fn new(device: &OpenDevice, blueprint: &Blueprint, budget: DescriptorBudget) -> Result<Self, RunError> {
        let flags = match budget {
            DescriptorBudget::Ordinary => vk::DescriptorSetLayoutCreateFlags::empty(),
            DescriptorBudget::UpdateAfterBind => vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL,
        };
        let mut sets = Vec::new();
        for set in 0..blueprint.bindings.keys().last().map_or(0, |last| last.set + 1) {
            let mut bindings = Vec::new();
            for (binding, resource) in blueprint.bindings.iter().filter(|(binding, _)| binding.set == set) {
                let entry = vk::DescriptorSetLayoutBinding::default().binding(binding.binding);
                bindings.push(
                    entry.descriptor_type(resource.kind).descriptor_count(resource.count).stage_flags(resource.stages),
                );
            }
            let info = vk::DescriptorSetLayoutCreateInfo::default().flags(flags).bindings(&bindings);
            sets.push(unsafe { device.create_descriptor_set_layout(&info, None) }.of("vkCreateDescriptorSetLayout")?);
        }

        let mut push_stages = vk::ShaderStageFlags::empty();
        for interface in blueprint.stages.iter().map(|stage| &stage.interface) {
            if interface.push_constants.as_ref().is_some_and(|block| block.used) {
                push_stages |= stage_flag(interface.stage);
            }
        }
        let range = [vk::PushConstantRange::default()
            .stage_flags(push_stages)
            .size(blueprint.data.push_constants.len() as u32)];
        let ranges: &[_] = if push_stages.is_empty() { &[] } else { &range };
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(ranges);
        let pipeline = unsafe { device.create_pipeline_layout(&info, None) }.of("vkCreatePipelineLayout")?;
        Ok(Self { pipeline, sets, push_stages, budget })
    }

    fn allocate(&self, device: &OpenDevice, blueprint: &Blueprint) -> Result<Vec<vk::DescriptorSet>, RunError> {
        if self.sets.is_empty() {
            return Ok(Vec::new());
        }
        let flags = match self.budget {
            DescriptorBudget::Ordinary => vk::DescriptorPoolCreateFlags::empty(),
            DescriptorBudget::UpdateAfterBind => vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND,
        };
        let size =
            |resource: &BoundResource| vk::DescriptorPoolSize { ty: resource.kind, descriptor_count: resource.count };
        let sizes: Vec<_> = blueprint.bindings.values().map(size).collect();
        let info =
            vk::DescriptorPoolCreateInfo::default().flags(flags).max_sets(self.sets.len() as u32).pool_sizes(&sizes);
        let pool = unsafe { device.create_descriptor_pool(&info, None) }.of("vkCreateDescriptorPool")?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&self.sets);
        unsafe { device.allocate_descriptor_sets(&info) }.of("vkAllocateDescriptorSets")
    }
}

/// Descriptor sets that hold the data of a run.
pub struct BoundSets<'a> {
    pub views: BTreeMap<Binding, vk::ImageView>,
    buffers: BTreeMap<Binding, HostBuffer>,
    sets: Vec<vk::DescriptorSet>,
    blueprint: &'a Blueprint,
    layouts: &'a SetLayouts,
}

impl<'a> BoundSets<'a> {
    pub fn new(commands: &Commands, blueprint: &'a Blueprint, layouts: &'a SetLayouts) -> Result<Self, RunError> {
        let sets = layouts.allocate(commands.device, blueprint)?;
        let mut bound = Self { views: BTreeMap::new(), buffers: BTreeMap::new(), sets, blueprint, layouts };
        for (binding, resource) in &blueprint.bindings {
            bound.write(commands, *binding, resource)?;
        }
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
                let usage = vk::BufferUsageFlags::UNIFORM_BUFFER | vk::BufferUsageFlags::STORAGE_BUFFER;
                let buffer = HostBuffer::new(device, usage, &self.blueprint.data.buffers[&binding].elements)?;
                update(write.buffer_info(&Vec::from_iter(buffer.ranges())));
                self.buffers.insert(binding, buffer);
            }
            (DescriptorType::UNIFORM_TEXEL_BUFFER | DescriptorType::STORAGE_TEXEL_BUFFER, Some(image)) => {
                update(write.texel_buffer_view(&vec![texel_buffer(device, image)?; count]));
            }
            (kind, image) => {
                let mut info = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
                if let Some(image) = image {
                    info.image_view = DeviceImage::filled(commands, kind, image)?.view;
                    self.views.insert(binding, info.image_view);
                }
                if matches!(kind, DescriptorType::SAMPLER | DescriptorType::COMBINED_IMAGE_SAMPLER) {
                    info.sampler = sampler(device, resource.compares)?;
                }
                update(write.image_info(&vec![info; count]));
            }
        }
        Ok(())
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
                let bytes = &self.blueprint.data.push_constants;
                device.cmd_push_constants(commands.handle, layouts.pipeline, layouts.push_stages, 0, bytes);
            }
        }
    }

    pub fn read_storage_buffers(&self) -> BTreeMap<Binding, Vec<Option<u32>>> {
        let mut contents = BTreeMap::new();
        for (binding, data) in self.blueprint.data.buffers.iter().filter(|(_, data)| data.storage) {
            let words = match self.buffers.get(binding) {
                Some(buffer) => buffer.read(),
                // The user gave it, but the code does not use it.
                None => data.elements.iter().flat_map(|bytes| padded_words(bytes)).collect(),
            };
            contents.insert(*binding, words.into_iter().map(Some).collect());
        }
        contents
    }
}
