//! Refuses a pipeline that is past the device's limits, where a crash would not be the driver's fault.

use ash::vk::{self, DescriptorType};
use spirv::{ExecutionMode, ExecutionModel};

use super::adapter::Adapter;
use crate::analysis::interface::{Interface, SlotPlace, StageVariable};
use crate::vulkan::blueprint::{Blueprint, stage_flag};
use crate::vulkan::error::{RunError, lacking};

/// Which limits the descriptor sets must be made under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorBudget {
    Ordinary,
    /// Sets from an update-after-bind pool may hold more.
    UpdateAfterBind,
}

struct LimitCheck<'a> {
    adapter: &'a Adapter,
}

pub fn check_limits(adapter: &Adapter, blueprint: &Blueprint) -> Result<DescriptorBudget, RunError> {
    let check = LimitCheck { adapter };
    for stage in &blueprint.stages {
        check.stage(&stage.interface, blueprint.data.groups)?;
    }
    check.resources(blueprint)?;
    let limits = &adapter.properties.limits;
    let ordinary = [
        limits.max_per_stage_descriptor_samplers,
        limits.max_per_stage_descriptor_sampled_images,
        limits.max_per_stage_descriptor_storage_images,
        limits.max_per_stage_descriptor_uniform_buffers,
        limits.max_per_stage_descriptor_storage_buffers,
        limits.max_per_stage_descriptor_input_attachments,
    ];
    match check.descriptors(blueprint, ordinary) {
        Ok(()) => return Ok(DescriptorBudget::Ordinary),
        Err(error) if adapter.minor < 2 => return Err(error),
        Err(_) => {}
    }
    let limits: vk::PhysicalDeviceDescriptorIndexingProperties = adapter.further_properties();
    let larger = [
        limits.max_per_stage_descriptor_update_after_bind_samplers,
        limits.max_per_stage_descriptor_update_after_bind_sampled_images,
        limits.max_per_stage_descriptor_update_after_bind_storage_images,
        limits.max_per_stage_descriptor_update_after_bind_uniform_buffers,
        limits.max_per_stage_descriptor_update_after_bind_storage_buffers,
        limits.max_per_stage_descriptor_update_after_bind_input_attachments,
    ];
    // A device without descriptor indexing reports zeros.
    check.descriptors(blueprint, std::array::from_fn(|index| larger[index].max(ordinary[index])))?;
    Ok(DescriptorBudget::UpdateAfterBind)
}

impl LimitCheck<'_> {
    fn at_most(&self, what: &str, amount: u64, limit: u32) -> Result<(), RunError> {
        if amount > limit.into() {
            let device = &self.adapter.name;
            return lacking(format!("it needs {amount} {what}, and {device} allows {limit}; pick another --device"));
        }
        Ok(())
    }

    fn stage(&self, interface: &Interface, groups: [u32; 3]) -> Result<(), RunError> {
        let limits = &self.adapter.properties.limits;
        let vertices = count(interface, ExecutionMode::OutputVertices);
        let (input_components, output_components) = match interface.stage {
            ExecutionModel::GLCompute => return self.dispatch(interface, groups),
            ExecutionModel::TaskEXT | ExecutionModel::MeshEXT => return self.meshes(interface, groups),
            ExecutionModel::Vertex => (limits.max_vertex_input_attributes * 4, limits.max_vertex_output_components),
            ExecutionModel::TessellationControl => {
                self.at_most("vertices in a patch", vertices, limits.max_tessellation_patch_size)?;
                (
                    limits.max_tessellation_control_per_vertex_input_components,
                    limits.max_tessellation_control_per_vertex_output_components,
                )
            }
            ExecutionModel::TessellationEvaluation => (
                limits.max_tessellation_evaluation_input_components,
                limits.max_tessellation_evaluation_output_components,
            ),
            ExecutionModel::Geometry => {
                self.at_most("output vertices", vertices, limits.max_geometry_output_vertices)?;
                self.at_most(
                    "invocations",
                    count(interface, ExecutionMode::Invocations),
                    limits.max_geometry_shader_invocations,
                )?;
                (limits.max_geometry_input_components, limits.max_geometry_output_components)
            }
            ExecutionModel::Fragment => (limits.max_fragment_input_components, limits.max_color_attachments * 4),
            _ => return Ok(()),
        };
        self.at_most("input locations", locations(&interface.inputs), input_components / 4)?;
        self.at_most("output locations", locations(&interface.outputs), output_components / 4)
    }

    fn dispatch(&self, interface: &Interface, groups: [u32; 3]) -> Result<(), RunError> {
        let limits = &self.adapter.properties.limits;
        let Some(size) = interface.workgroup_size else { return lacking("it has no workgroup size; add LocalSize") };
        for axis in 0..3 {
            self.at_most("invocations along an axis", size[axis].into(), limits.max_compute_work_group_size[axis])?;
            self.at_most("workgroups along an axis", groups[axis].into(), limits.max_compute_work_group_count[axis])?;
        }
        self.at_most("bytes of shared memory", interface.shared_bytes, limits.max_compute_shared_memory_size)?;
        self.at_most("invocations in a workgroup", product(size), limits.max_compute_work_group_invocations)
    }

    fn meshes(&self, interface: &Interface, groups: [u32; 3]) -> Result<(), RunError> {
        let limits: vk::PhysicalDeviceMeshShaderPropertiesEXT = self.adapter.further_properties();
        let invocations = product(interface.workgroup_size.unwrap_or_default());
        if interface.stage == ExecutionModel::TaskEXT {
            self.at_most("workgroups", product(groups), limits.max_task_work_group_total_count)?;
            return self.at_most("invocations in a workgroup", invocations, limits.max_task_work_group_invocations);
        }
        self.at_most("workgroups", product(groups), limits.max_mesh_work_group_total_count)?;
        self.at_most(
            "output vertices",
            count(interface, ExecutionMode::OutputVertices),
            limits.max_mesh_output_vertices,
        )?;
        self.at_most(
            "primitives",
            count(interface, ExecutionMode::OutputPrimitivesEXT),
            limits.max_mesh_output_primitives,
        )?;
        self.at_most("invocations in a workgroup", invocations, limits.max_mesh_work_group_invocations)
    }

    fn resources(&self, blueprint: &Blueprint) -> Result<(), RunError> {
        let limits = &self.adapter.properties.limits;
        self.at_most(
            "bytes of push constants",
            blueprint.data.push_constants.len() as u64,
            limits.max_push_constants_size,
        )?;
        for (binding, resource) in &blueprint.bindings {
            self.at_most("descriptor sets", u64::from(binding.set) + 1, limits.max_bound_descriptor_sets)?;
            if let Some(index) = resource.image.as_ref().and_then(|image| image.ty.attachment_index) {
                let attachments = u64::from(index) + u64::from(resource.count);
                self.at_most("input attachments", attachments, limits.max_per_stage_descriptor_input_attachments)?;
            }
            if let Some(buffer) = blueprint.data.buffers.get(binding) {
                let limit =
                    if buffer.storage { limits.max_storage_buffer_range } else { limits.max_uniform_buffer_range };
                self.at_most("bytes in a buffer", buffer.length() as u64, limit)?;
            }
        }
        Ok(())
    }

    /// `limits` are for each stage, in the order of the kinds below.
    fn descriptors(&self, blueprint: &Blueprint, limits: [u32; 6]) -> Result<(), RunError> {
        let combined = DescriptorType::COMBINED_IMAGE_SAMPLER;
        let kinds: [(&str, &[DescriptorType]); 6] = [
            ("samplers", &[DescriptorType::SAMPLER, combined]),
            ("sampled images", &[DescriptorType::SAMPLED_IMAGE, DescriptorType::UNIFORM_TEXEL_BUFFER, combined]),
            ("storage images", &[DescriptorType::STORAGE_IMAGE, DescriptorType::STORAGE_TEXEL_BUFFER]),
            ("uniform buffers", &[DescriptorType::UNIFORM_BUFFER]),
            ("storage buffers", &[DescriptorType::STORAGE_BUFFER]),
            ("input attachments", &[DescriptorType::INPUT_ATTACHMENT]),
        ];
        for stage in blueprint.stages.iter().map(|stage| stage_flag(stage.interface.stage)) {
            for ((what, types), limit) in kinds.into_iter().zip(limits) {
                let resources =
                    blueprint.bindings.values().filter(|r| r.stages.contains(stage) && types.contains(&r.kind));
                self.at_most(what, resources.map(|resource| u64::from(resource.count)).sum(), limit)?;
            }
        }
        Ok(())
    }
}

/// One more than the highest location.
fn locations(variables: &[StageVariable]) -> u64 {
    let ends = variables.iter().flat_map(|variable| &variable.slots).map(|slot| match slot.place {
        SlotPlace::Location { location, .. } => u64::from(location) + 1,
        SlotPlace::BuiltIn { .. } => 0,
    });
    ends.max().unwrap_or(0)
}

fn count(interface: &Interface, mode: ExecutionMode) -> u64 {
    interface.mode_operand(mode).unwrap_or(0).into()
}

fn product(extent: [u32; 3]) -> u64 {
    extent.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}
