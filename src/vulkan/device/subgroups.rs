//! The size of a compute shader's subgroups, which a driver may choose anew for each pipeline unless it is told.

use ash::vk;
use spirv::ExecutionModel;

use super::adapter::Adapter;
use crate::analysis::interface::Interface;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubgroupSize {
    /// The shader has no use for subgroups, or the device cannot be held to a size.
    Open,
    /// The device has only one size.
    Fixed,
    Required(u32),
}

impl SubgroupSize {
    pub fn of(adapter: &Adapter, interface: &Interface) -> Self {
        let is_wanted = interface.uses_subgroups && interface.stage == ExecutionModel::GLCompute;
        if !is_wanted || !adapter.offers("VK_EXT_subgroup_size_control") {
            return Self::Open;
        }
        let control: vk::PhysicalDeviceSubgroupSizeControlProperties = adapter.further_properties();
        if control.min_subgroup_size == control.max_subgroup_size {
            return Self::Fixed;
        }
        if !control.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE) {
            return Self::Open;
        }
        // The device's default, unless a workgroup would then have too many subgroups.
        let default = adapter.further_properties::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size;
        let invocations = interface.workgroup_size.unwrap_or_default().into_iter().fold(1, u32::saturating_mul);
        let least = invocations.div_ceil(control.max_compute_workgroup_subgroups.max(1)).checked_next_power_of_two();
        match least.unwrap_or(u32::MAX).max(default).max(control.min_subgroup_size) {
            size if size <= control.max_subgroup_size => Self::Required(size),
            _ => Self::Open,
        }
    }
}
