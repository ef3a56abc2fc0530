//! The features and extensions that a script asks for.

use ash::vk::{DescriptorType, ShaderStageFlags};

use super::sections::ScriptSections;
use crate::vulkan::blueprint::Blueprint;
use crate::vulkan::needs::{Demand, DeviceExtension, Need};

pub fn request(script: &mut ScriptSections, blueprint: &Blueprint) {
    for Demand { need, .. } in blueprint.stages.iter().flat_map(|stage| &stage.demands) {
        match need {
            Need::Feature(choices) => feature(script, choices[0]),
            Need::Extension(name) => extension(script, name),
            Need::Spirv(version) => {
                let minor = match version.minor {
                    ..=3 => 1,
                    4 | 5 => 2,
                    _ => 3,
                };
                script.vulkan_minor = script.vulkan_minor.max(minor);
            }
            // These are properties, which nothing enables.
            Need::Subgroup(_) | Need::FloatControl { .. } => {}
        }
    }
    let writable =
        [DescriptorType::STORAGE_BUFFER, DescriptorType::STORAGE_IMAGE, DescriptorType::STORAGE_TEXEL_BUFFER];
    for resource in blueprint.bindings.values().filter(|resource| writable.contains(&resource.kind)) {
        if resource.stages.contains(ShaderStageFlags::FRAGMENT) {
            feature(script, "fragmentStoresAndAtomics");
        }
        if resource.stages.intersects(ShaderStageFlags::ALL_GRAPHICS & !ShaderStageFlags::FRAGMENT) {
            feature(script, "vertexPipelineStoresAndAtomics");
        }
    }
}

fn feature(script: &mut ScriptSections, name: &str) {
    let prefix = match DeviceExtension::with_feature(name).next().map(|extension| extension.name) {
        None => "",
        Some("VK_EXT_shader_long_vector") => "ShaderLongVectorFeaturesEXT.",
        Some("VK_KHR_16bit_storage") => "Storage16BitFeatures.",
        Some("VK_KHR_8bit_storage") => "Storage8BitFeatures.",
        Some("VK_KHR_buffer_device_address") => "BufferDeviceAddressFeatures.",
        Some("VK_KHR_cooperative_matrix") => "CooperativeMatrixFeaturesKHR.",
        Some("VK_KHR_shader_float16_int8") => "Float16Int8Features.",
        Some("VK_KHR_vulkan_memory_model") => "VulkanMemoryModelFeatures.",
        // Amber has names for variable pointers too, but its program refuses every script that uses them.
        Some(other) => {
            script.gap(format!("Amber cannot enable the feature {name}, so the script does without it"));
            return extension(script, other);
        }
    };
    script.requirements.insert(format!("DEVICE_FEATURE {prefix}{name}"));
}

fn extension(script: &mut ScriptSections, name: &str) {
    let known = DeviceExtension::named(name);
    if let Some(minor) = known.and_then(|known| known.core_since) {
        script.vulkan_minor = script.vulkan_minor.max(minor);
    } else if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        script.requirements.insert(format!("DEVICE_EXTENSION {name}"));
        for dependency in known.map_or(&[][..], |known| known.depends_on) {
            extension(script, dependency);
        }
    } else {
        script.gap("the module names an extension that Vulkan does not have");
    }
}
