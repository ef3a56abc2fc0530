//! Opens a device with what a pipeline demands, and little else: every feature changes what a driver compiles.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CString, c_void};
use std::ptr;

use ash::vk;
use spirv::{ExecutionMode, ExecutionModel};

use super::adapter::Adapter;
use super::messenger::forget_messages;
use super::subgroups::SubgroupSize;
use crate::module::Version;
use crate::vulkan::blueprint::{ShaderStage, stage_flag};
use crate::vulkan::error::{RunError, lacking};
use crate::vulkan::needs::{CORE_FEATURES, Demand, DeviceExtension, Need};

/// A valid module may rely on these without declaring a capability, so they are enabled where the device has them.
const UNDECLARED_FEATURES: &str = "fragmentStoresAndAtomics vertexPipelineStoresAndAtomics imageCubeArray \
    shaderStorageImageExtendedFormats shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing \
    shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing scalarBlockLayout \
    uniformBufferStandardLayout shaderSubgroupExtendedTypes shaderZeroInitializeWorkgroupMemory \
    shaderBufferFloat32Atomics maintenance4 maintenance8";

/// Any structure of features: each is a header and at most 55 Booleans.
#[repr(C)]
struct FeatureStructure {
    structure: vk::StructureType,
    next: *mut c_void,
    values: [vk::Bool32; 64],
}

impl FeatureStructure {
    fn new(structure: vk::StructureType) -> Self {
        Self { structure, next: ptr::null_mut(), values: [vk::FALSE; 64] }
    }

    /// What the device supports of an extension that it offers, or else of the core.
    fn supported(adapter: &Adapter, extension: Option<&DeviceExtension>) -> Self {
        let mut core = Self::new(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2);
        let mut further = extension.map(|extension| Self::new(vk::StructureType::from_raw(extension.structure)));
        if let Some(further) = &mut further {
            core.next = ptr::from_mut(further).cast();
        }
        // SAFETY: `core` starts like a `VkPhysicalDeviceFeatures2`, and both are longer than what they stand for.
        unsafe {
            adapter.instance.get_physical_device_features2(adapter.handle, &mut *ptr::from_mut(&mut core).cast())
        };
        further.unwrap_or(core)
    }
}

/// What is to be enabled.
struct Selection<'a> {
    adapter: &'a Adapter,
    supported_core: FeatureStructure,
    core: FeatureStructure,
    /// By the type of the structure, which an extension shares with its successor.
    further: BTreeMap<i32, FeatureStructure>,
    extensions: BTreeSet<String>,
    /// The extensions that the modules ask for by name.
    named: BTreeSet<&'a str>,
}

impl Selection<'_> {
    /// Enables an extension with those of its features that shaders can use. Tells whether the device has it.
    fn add_extension(&mut self, name: &str) -> bool {
        if !self.adapter.offers(name) {
            return false;
        }
        if self.extensions.insert(name.into())
            && let Some(extension) = DeviceExtension::named(name)
        {
            for dependency in extension.depends_on {
                self.add_extension(dependency);
            }
            if !extension.features.is_empty() {
                let mut features = FeatureStructure::supported(self.adapter, Some(extension));
                let mut names = extension.features.split_whitespace();
                for value in &mut features.values {
                    if names.next().is_none_or(|name| name == "-") {
                        *value = vk::FALSE;
                    }
                }
                self.further.insert(extension.structure, features);
            }
        }
        true
    }

    fn add_feature(&mut self, name: &str) -> bool {
        let position = |names: &str| names.split_whitespace().position(|known| known == name);
        if let Some(index) = position(CORE_FEATURES) {
            self.core.values[index] = self.supported_core.values[index];
            return self.core.values[index] != vk::FALSE;
        }
        // Two extensions with one feature may exclude each other, so one that the module names is preferred.
        let offered = DeviceExtension::with_feature(name).filter(|owner| self.adapter.offers(owner.name));
        let owner = offered.min_by_key(|owner| !self.named.contains(owner.name));
        let Some(extension) = owner else { return false };
        self.add_extension(extension.name)
            && position(extension.features)
                .is_some_and(|index| self.further[&extension.structure].values[index] != vk::FALSE)
    }

    /// Names what the device lacks, if it cannot meet the need.
    fn add(&mut self, need: &Need, stage: ExecutionModel) -> Result<(), String> {
        let adapter = self.adapter;
        let (is_met, missing) = match *need {
            Need::Feature(choices) => {
                let added = choices.iter().filter(|feature| self.add_feature(feature)).count();
                (added > 0, format!("the feature {}", choices.join(" or ")))
            }
            Need::Extension(ref name) => (self.add_extension(name), format!("the extension {name:?}")),
            Need::Subgroup(operations) => {
                (has_subgroups(adapter, operations, stage), format!("these subgroup operations in a {stage:?} stage"))
            }
            Need::FloatControl { mode, bits } => {
                (has_float_control(adapter, mode, bits), format!("it for {bits}-bit floats"))
            }
            Need::Spirv(version) => {
                let newest = match adapter.minor {
                    1 if version == Version::new(1, 4) && self.add_extension("VK_KHR_spirv_1_4") => version,
                    1 => Version::new(1, 3),
                    2 => Version::new(1, 5),
                    _ => Version::new(1, 6),
                };
                (version <= newest, format!("versions after {newest}"))
            }
        };
        if is_met { Ok(()) } else { Err(missing) }
    }
}

fn has_subgroups(adapter: &Adapter, operations: vk::SubgroupFeatureFlags, stage: ExecutionModel) -> bool {
    let offered: vk::PhysicalDeviceSubgroupProperties = adapter.further_properties();
    let has_quads = matches!(stage, ExecutionModel::Fragment | ExecutionModel::GLCompute)
        || offered.quad_operations_in_all_stages != vk::FALSE;
    offered.supported_operations.contains(operations)
        && offered.supported_stages.contains(stage_flag(stage))
        && (has_quads || operations != vk::SubgroupFeatureFlags::QUAD)
}

#[rustfmt::skip]
fn has_float_control(adapter: &Adapter, mode: ExecutionMode, bits: u32) -> bool {
    if !adapter.offers("VK_KHR_shader_float_controls") {
        return false;
    }
    let has: vk::PhysicalDeviceFloatControlsProperties = adapter.further_properties();
    let [half, single, double] = match mode {
        ExecutionMode::DenormPreserve => [
            has.shader_denorm_preserve_float16, has.shader_denorm_preserve_float32, has.shader_denorm_preserve_float64,
        ],
        ExecutionMode::DenormFlushToZero => [
            has.shader_denorm_flush_to_zero_float16, has.shader_denorm_flush_to_zero_float32,
            has.shader_denorm_flush_to_zero_float64,
        ],
        ExecutionMode::RoundingModeRTE => [
            has.shader_rounding_mode_rte_float16, has.shader_rounding_mode_rte_float32, has.shader_rounding_mode_rte_float64,
        ],
        ExecutionMode::RoundingModeRTZ => [
            has.shader_rounding_mode_rtz_float16, has.shader_rounding_mode_rtz_float32, has.shader_rounding_mode_rtz_float64,
        ],
        _ => [
            has.shader_signed_zero_inf_nan_preserve_float16, has.shader_signed_zero_inf_nan_preserve_float32,
            has.shader_signed_zero_inf_nan_preserve_float64,
        ],
    };
    vk::FALSE != match bits { 16 => half, 32 => single, _ => double }
}

/// Opens the device with one queue of the given family.
pub fn open(adapter: &Adapter, stages: &[ShaderStage], queue_family: u32) -> Result<ash::Device, RunError> {
    let needs = stages.iter().flat_map(|stage| &stage.demands).map(|demand| &demand.need);
    let mut selection = Selection {
        adapter,
        named: needs.filter_map(|need| if let Need::Extension(name) = need { Some(&name[..]) } else { None }).collect(),
        supported_core: FeatureStructure::supported(adapter, None),
        core: FeatureStructure::new(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2),
        further: BTreeMap::new(),
        extensions: BTreeSet::new(),
    };
    for stage in stages {
        for Demand { need, cause } in &stage.demands {
            if let Err(missing) = selection.add(need, stage.interface.stage) {
                return lacking(format!(
                    "it uses {cause}, and {} lacks {missing}; pick another --device",
                    adapter.name
                ));
            }
        }
    }
    if stages.iter().any(|stage| matches!(SubgroupSize::of(adapter, &stage.interface), SubgroupSize::Required(_))) {
        selection.add_feature("subgroupSizeControl");
    }
    for feature in UNDECLARED_FEATURES.split_whitespace() {
        selection.add_feature(feature);
    }
    // Vulkan requires this one wherever it is offered. Its features give back what it takes away.
    selection.add_extension("VK_KHR_portability_subset");

    let Selection { mut core, mut further, extensions, .. } = selection;
    for features in further.values_mut() {
        features.next = core.next;
        core.next = ptr::from_mut(features).cast();
    }
    let names: Vec<CString> =
        extensions.into_iter().filter(|name| !adapter.includes(name)).flat_map(CString::new).collect();
    let pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
    let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family).queue_priorities(&[1.0])];
    let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&pointers);
    info.p_next = ptr::from_ref(&core).cast();
    // SAFETY: the chain and the names outlive the call.
    let opened = unsafe { adapter.instance.create_device(adapter.handle, &info, None) };
    forget_messages();
    opened.map_err(|result| {
        RunError::Setup(format!(
            "{} cannot be opened (vkCreateDevice gives VK_{result:?}); pick another --device",
            adapter.name
        ))
    })
}
