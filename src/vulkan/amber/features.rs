//! The features and extensions that a script asks for.

use ash::vk::{DescriptorType, ShaderStageFlags};
use rustc_hash::FxHashSet;
use spirv::{Op, StorageClass};

use super::layouts::is_tight;
use super::sections::ScriptSections;
use crate::analysis::interface::Resource;
use crate::module::Id;
use crate::vulkan::blueprint::{Blueprint, ShaderStage};
use crate::vulkan::needs::{Demand, DeviceExtension, Need};

pub fn request(script: &mut ScriptSections, blueprint: &Blueprint) {
    let demands = || blueprint.stages.iter().flat_map(|stage| &stage.demands);
    let demanded =
        demands().filter_map(|demand| if let Need::Feature(choices) = demand.need { Some(choices) } else { None });
    let demanded: Vec<&str> = demanded.flatten().copied().collect();
    for Demand { need, .. } in demands() {
        match need {
            Need::Feature(choices) => feature(script, choices[0]),
            Need::Extension(name) => {
                extension(script, name);
                // A run enables the features of an extension along with it, even those that no capability stands for.
                let features = DeviceExtension::named(name).map_or("", |known| known.features);
                if !features.is_empty() && !demanded.iter().any(|name| features.split(' ').any(|own| own == *name)) {
                    features.split(' ').take(1).for_each(|name| feature(script, name));
                }
            }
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
    blueprint.stages.iter().for_each(|stage| request_undeclared(script, stage, &demanded));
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

/// What a run enables unasked, since a module may rely on it with no capability to show for it.
fn request_undeclared(script: &mut ScriptSections, stage: &ShaderStage, demanded: &[&str]) {
    let ShaderStage { module, interface, .. } = stage;
    let has_tight_push =
        interface.push_constants.as_ref().is_some_and(|block| block.used && is_tight(&block.layout, false));
    let mut needed = Vec::from_iter(has_tight_push.then_some("scalarBlockLayout"));
    // Some devices lack dynamic indexing, so it is asked for only where an index is no constant.
    let chains = module.instructions.iter().filter(|each| matches!(each.op, Op::AccessChain | Op::InBoundsAccessChain));
    let indexed: FxHashSet<Id> = chains
        .filter_map(|chain| chain.leading())
        .filter_map(|[base, index]| interface.declarations.constant(index).is_none().then_some(base))
        .collect();
    for descriptor in interface.used_descriptors() {
        let indexing = match &descriptor.resource {
            Resource::UniformBuffer(_) => "shaderUniformBufferArrayDynamicIndexing",
            Resource::StorageBuffer(_) => "shaderStorageBufferArrayDynamicIndexing",
            Resource::Image(image) if image.storage => "shaderStorageImageArrayDynamicIndexing",
            _ => "shaderSampledImageArrayDynamicIndexing",
        };
        needed.extend((descriptor.count > 1 && indexed.contains(&descriptor.variable)).then_some(indexing));
        needed.extend(match &descriptor.resource {
            Resource::UniformBuffer(block) | Resource::StorageBuffer(block) if is_tight(block, false) => {
                Some("scalarBlockLayout")
            }
            Resource::UniformBuffer(block) if is_tight(block, true) => Some("uniformBufferStandardLayout"),
            _ => None,
        });
    }
    let other_widths = ["shaderInt8", "shaderInt16", "shaderInt64", "shaderFloat16"];
    if interface.uses_subgroups && demanded.iter().any(|name| other_widths.contains(name)) {
        needed.push("shaderSubgroupExtendedTypes");
    }
    let floats = module.instructions.iter().filter(|each| each.op == Op::TypeFloat).filter_map(|each| each.id);
    let floats: Vec<Id> = floats.collect();
    for instruction in &module.instructions {
        needed.extend(match (instruction.op, instruction.leading()) {
            (Op::Variable, Some([class, _initializer])) if class == StorageClass::Workgroup as u32 => {
                Some("shaderZeroInitializeWorkgroupMemory")
            }
            (Op::AtomicLoad | Op::AtomicExchange, _) if instruction.ty.is_some_and(|ty| floats.contains(&ty)) => {
                Some("shaderBufferFloat32Atomics")
            }
            _ => None,
        });
    }
    needed.into_iter().for_each(|name| feature(script, name));
}

/// For expected values that hold only with subgroups of this size.
pub fn require_subgroup_size(script: &mut ScriptSections, size: u32) {
    script.gap(format!("Amber cannot ask for the lanes, so the script expects invocation i in lane i % {size}"));
    feature(script, "subgroupSizeControl");
    script.pipeline.extend(["SUBGROUP shader_0".into(), format!("  REQUIRED_SIZE {size}"), "END".into()]);
}

fn feature(script: &mut ScriptSections, name: &str) {
    let prefix = match DeviceExtension::with_feature(name).next().map(|extension| extension.name) {
        None => "",
        Some("VK_EXT_subgroup_size_control") => "SubgroupSizeControl.",
        Some("VK_KHR_shader_subgroup_extended_types") => "ShaderSubgroupExtendedTypesFeatures.",
        Some("VK_KHR_zero_initialize_workgroup_memory") => "ZeroInitializeWorkgroupMemoryFeatures.",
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
