//! A logical device, its queue and its memory.

use std::ops::Deref;

use ash::vk;

use crate::vulkan::blueprint::{Blueprint, PipelineKind};
use crate::vulkan::device::{Adapter, open};
use crate::vulkan::error::{NameCall, RunError, lacking};
use crate::vulkan::needs::Need;

pub struct OpenDevice<'a> {
    pub adapter: &'a Adapter,
    pub queue_family: u32,
    functions: ash::Device,
    /// Whether addresses come from the EXT extension, which excludes the KHR one.
    has_older_addresses: bool,
}

impl Deref for OpenDevice<'_> {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.functions
    }
}

impl<'a> OpenDevice<'a> {
    pub fn new(adapter: &'a Adapter, blueprint: &Blueprint) -> Result<Self, RunError> {
        let wanted =
            if blueprint.kind == PipelineKind::Graphics { vk::QueueFlags::GRAPHICS } else { vk::QueueFlags::COMPUTE };
        let families = unsafe { adapter.instance.get_physical_device_queue_family_properties(adapter.handle) };
        let Some((queue_family, _)) = (0..).zip(families).find(|(_, family)| family.queue_flags.contains(wanted))
        else {
            return lacking(format!("{} has no {wanted:?} queue; pick another --device", adapter.name));
        };
        let older = Need::Extension("VK_EXT_buffer_device_address".into());
        let mut demands = blueprint.stages.iter().flat_map(|stage| &stage.demands);
        let has_older_addresses = demands.any(|demand| demand.need == older);
        Ok(Self {
            adapter,
            queue_family,
            has_older_addresses,
            functions: open(adapter, &blueprint.stages, queue_family)?,
        })
    }

    pub fn allocate(
        &self,
        requirements: vk::MemoryRequirements,
        properties: vk::MemoryPropertyFlags,
        has_address: bool,
    ) -> Result<vk::DeviceMemory, RunError> {
        let memory = unsafe { self.adapter.instance.get_physical_device_memory_properties(self.adapter.handle) };
        for (index, ty) in (0..).zip(memory.memory_types_as_slice()) {
            if requirements.memory_type_bits & 1 << index != 0 && ty.property_flags.contains(properties) {
                let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
                let mut info =
                    vk::MemoryAllocateInfo::default().allocation_size(requirements.size).memory_type_index(index);
                if has_address && !self.has_older_addresses {
                    info = info.push_next(&mut flags);
                }
                return unsafe { self.allocate_memory(&info, None) }.of("vkAllocateMemory");
            }
        }
        lacking(format!("{} has no memory that is {properties:?}; pick another --device", self.adapter.name))
    }

    pub fn address_of(&self, buffer: vk::Buffer) -> u64 {
        let (instance, info) = (&self.adapter.instance, vk::BufferDeviceAddressInfo::default().buffer(buffer));
        if self.has_older_addresses {
            let functions = ash::ext::buffer_device_address::Device::new(instance, self);
            unsafe { functions.get_buffer_device_address(&info) }
        } else if self.adapter.includes("VK_KHR_buffer_device_address") {
            unsafe { self.get_buffer_device_address(&info) }
        } else {
            unsafe { ash::khr::buffer_device_address::Device::new(instance, self).get_buffer_device_address(&info) }
        }
    }

    /// Refuses a format that the device cannot use in a buffer in this way.
    pub fn require_buffer_format(&self, format: vk::Format, features: vk::FormatFeatureFlags) -> Result<(), RunError> {
        self.require(format, self.format_properties(format).buffer_features, features)
    }

    pub fn require_image_format(&self, format: vk::Format, features: vk::FormatFeatureFlags) -> Result<(), RunError> {
        self.require(format, self.format_properties(format).optimal_tiling_features, features)
    }

    fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        unsafe { self.adapter.instance.get_physical_device_format_properties(self.adapter.handle, format) }
    }

    fn require(
        &self,
        format: vk::Format,
        offered: vk::FormatFeatureFlags,
        wanted: vk::FormatFeatureFlags,
    ) -> Result<(), RunError> {
        if !offered.contains(wanted) {
            return lacking(format!(
                "{} lacks {wanted:?} for the format {format:?}; pick another --device",
                self.adapter.name
            ));
        }
        Ok(())
    }
}
