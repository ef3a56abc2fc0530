//! The layouts of the descriptor sets and push constants.

use ash::vk;

use super::open_device::OpenDevice;
use crate::vulkan::blueprint::{Blueprint, BoundResource, stage_flag};
use crate::vulkan::device::DescriptorBudget;
use crate::vulkan::error::{NameCall, RunError};

pub struct SetLayouts {
    pub pipeline: vk::PipelineLayout,
    /// By the number of the set. One that no variable names is empty.
    sets: Vec<vk::DescriptorSetLayout>,
    pub push_stages: vk::ShaderStageFlags,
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

    pub fn allocate(&self, device: &OpenDevice, blueprint: &Blueprint) -> Result<Vec<vk::DescriptorSet>, RunError> {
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
