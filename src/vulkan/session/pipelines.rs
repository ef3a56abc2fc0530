//! Shader modules, and the pipelines that need nothing else.

use std::collections::BTreeSet;
use std::ffi::CString;

use ash::prelude::VkResult;
use ash::vk::{self, RayTracingShaderGroupTypeKHR as GroupType, ShaderStageFlags};

use super::open_device::OpenDevice;
use crate::module::words::to_words;
use crate::vulkan::blueprint::{Blueprint, ShaderStage, stage_flag};
use crate::vulkan::device::SubgroupSize;
use crate::vulkan::error::{NameCall, RunError};

struct CompiledStage {
    flag: ShaderStageFlags,
    module: vk::ShaderModule,
    entry: CString,
    constants: Vec<vk::SpecializationMapEntry>,
    values: Vec<u8>,
}

impl CompiledStage {
    fn new(device: &OpenDevice, ShaderStage { module, interface, .. }: &ShaderStage) -> Result<Self, RunError> {
        let words: Vec<u32> = to_words(&module.to_bytes()).collect();
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        let mut stage = Self {
            flag: stage_flag(interface.stage),
            module: unsafe { device.create_shader_module(&info, None) }.of("vkCreateShaderModule")?,
            entry: CString::new(interface.name.as_str()).unwrap_or_default(),
            constants: Vec::new(),
            values: Vec::new(),
        };
        let mut seen = BTreeSet::new();
        for constant in &interface.spec_constants {
            if let Some(bits) = constant.given
                && seen.insert(constant.spec_id)
            {
                let (offset, size) = (stage.values.len() as u32, constant.scalar.bytes());
                stage.constants.push(vk::SpecializationMapEntry { constant_id: constant.spec_id, offset, size });
                stage.values.extend(bits.to_le_bytes());
            }
        }
        Ok(stage)
    }
}

pub struct CompiledStages(Vec<CompiledStage>);

impl CompiledStages {
    pub fn new(device: &OpenDevice, blueprint: &Blueprint) -> Result<Self, RunError> {
        blueprint.stages.iter().map(|stage| CompiledStage::new(device, stage)).collect::<Result<_, _>>().map(Self)
    }

    /// Lends the stages to `create`, which makes one pipeline by the Vulkan call with this name.
    pub fn link(
        &self,
        call: &'static str,
        create: impl FnOnce(&[vk::PipelineShaderStageCreateInfo]) -> VkResult<Vec<vk::Pipeline>>,
    ) -> Result<vk::Pipeline, RunError> {
        let specializations: Vec<_> = (self.0.iter())
            .map(|stage| vk::SpecializationInfo::default().map_entries(&stage.constants).data(&stage.values))
            .collect();
        let mut infos = Vec::new();
        for (stage, specialization) in self.0.iter().zip(&specializations) {
            let info =
                vk::PipelineShaderStageCreateInfo::default().stage(stage.flag).module(stage.module).name(&stage.entry);
            infos.push(if stage.constants.is_empty() { info } else { info.specialization_info(specialization) });
        }
        Ok(create(&infos).of(call)?[0])
    }
}

pub fn compute(
    device: &OpenDevice,
    stages: &CompiledStages,
    layout: vk::PipelineLayout,
    subgroup_size: SubgroupSize,
) -> Result<vk::Pipeline, RunError> {
    stages.link("vkCreateComputePipelines", |stages| {
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        let mut stage = stages[0];
        if let SubgroupSize::Required(size) = subgroup_size {
            required.required_subgroup_size = size;
            stage = stage.push_next(&mut required);
        }
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) }
            .map_err(|(_, result)| result)
    })
}

/// Each stage has a shader group of its own.
pub fn ray_tracing(
    device: &OpenDevice,
    stages: &CompiledStages,
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline, RunError> {
    let functions = ash::khr::ray_tracing_pipeline::Device::new(&device.adapter.instance, device);
    let empty = vk::RayTracingShaderGroupCreateInfoKHR::default()
        .general_shader(vk::SHADER_UNUSED_KHR)
        .closest_hit_shader(vk::SHADER_UNUSED_KHR)
        .any_hit_shader(vk::SHADER_UNUSED_KHR)
        .intersection_shader(vk::SHADER_UNUSED_KHR);
    let group = |(index, stage): (u32, &CompiledStage)| match stage.flag {
        ShaderStageFlags::CLOSEST_HIT_KHR => empty.ty(GroupType::TRIANGLES_HIT_GROUP).closest_hit_shader(index),
        ShaderStageFlags::ANY_HIT_KHR => empty.ty(GroupType::TRIANGLES_HIT_GROUP).any_hit_shader(index),
        ShaderStageFlags::INTERSECTION_KHR => empty.ty(GroupType::PROCEDURAL_HIT_GROUP).intersection_shader(index),
        _ => empty.ty(GroupType::GENERAL).general_shader(index),
    };
    let groups: Vec<_> = (0..).zip(&stages.0).map(group).collect();
    stages.link("vkCreateRayTracingPipelinesKHR", |stages| {
        let info = vk::RayTracingPipelineCreateInfoKHR::default()
            .stages(stages)
            .groups(&groups)
            .max_pipeline_ray_recursion_depth(1)
            .layout(layout);
        let (now, no_cache) = (vk::DeferredOperationKHR::null(), vk::PipelineCache::null());
        unsafe { functions.create_ray_tracing_pipelines(now, no_cache, &[info], None) }.map_err(|(_, result)| result)
    })
}
