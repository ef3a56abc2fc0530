//! The device extensions that shaders depend on, and their features.

/// The fields of `VkPhysicalDeviceFeatures` in order, with `-` for those that no shader needs.
pub const CORE_FEATURES: &str = "- - imageCubeArray - geometryShader tessellationShader \
    sampleRateShading dualSrcBlend - - - - - - - - - - multiViewport - - - - - - vertexPipelineStoresAndAtomics \
    fragmentStoresAndAtomics shaderTessellationAndGeometryPointSize shaderImageGatherExtended \
    shaderStorageImageExtendedFormats shaderStorageImageMultisample shaderStorageImageReadWithoutFormat \
    shaderStorageImageWriteWithoutFormat shaderUniformBufferArrayDynamicIndexing \
    shaderSampledImageArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing \
    shaderStorageImageArrayDynamicIndexing shaderClipDistance shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 \
    shaderResourceResidency shaderResourceMinLod";

/// An extension that is not listed has no features, needs no other, and is part of no version.
pub struct DeviceExtension {
    pub name: &'static str,
    /// The minor version of Vulkan that includes it.
    pub core_since: Option<u32>,
    pub depends_on: &'static [&'static str],
    /// The `VkStructureType` of its features. They are given by number since some are newer than the bindings.
    pub structure: i32,
    /// The fields of that structure in order, with `-` for those that no shader needs.
    pub features: &'static str,
}

impl DeviceExtension {
    pub fn named(name: &str) -> Option<&'static Self> {
        EXTENSIONS.iter().find(|extension| extension.name == name)
    }

    pub fn with_feature(feature: &str) -> Option<&'static Self> {
        EXTENSIONS.iter().find(|extension| extension.features.split_whitespace().any(|name| name == feature))
    }

    const fn core(self, minor: u32) -> Self {
        Self { core_since: Some(minor), ..self }
    }

    const fn after(self, depends_on: &'static [&'static str]) -> Self {
        Self { depends_on, ..self }
    }
}

const fn featured(name: &'static str, structure: i32, features: &'static str) -> DeviceExtension {
    DeviceExtension { name, core_since: None, depends_on: &[], structure, features }
}

const fn plain(name: &'static str) -> DeviceExtension {
    featured(name, 0, "")
}

const SPIRV_1_4: &str = "VK_KHR_spirv_1_4";
const ACCELERATION: &str = "VK_KHR_acceleration_structure";

#[rustfmt::skip]
static EXTENSIONS: &[DeviceExtension] = &[
    plain("VK_KHR_device_group").core(1),
    plain("VK_KHR_storage_buffer_storage_class").core(1),
    featured("VK_KHR_16bit_storage", 1000083000,
        "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16").core(1),
    featured("VK_KHR_multiview", 1000053001, "multiview multiviewGeometryShader multiviewTessellationShader").core(1),
    featured("VK_KHR_shader_draw_parameters", 1000063000, "shaderDrawParameters").core(1),
    featured("VK_KHR_variable_pointers", 1000120000, "variablePointersStorageBuffer variablePointers").core(1),

    plain("VK_KHR_create_renderpass2").core(2),
    plain("VK_KHR_driver_properties").core(2),
    plain("VK_KHR_shader_float_controls").core(2),
    plain(SPIRV_1_4).core(2).after(&["VK_KHR_shader_float_controls"]),
    featured("VK_EXT_descriptor_indexing", 1000161001,
        "shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing \
        shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing \
        shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing \
        shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing \
        shaderUniformTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing \
        - - - - - - - - - runtimeDescriptorArray").core(2),
    featured("VK_EXT_scalar_block_layout", 1000221000, "scalarBlockLayout").core(2),
    featured("VK_KHR_8bit_storage", 1000177000,
        "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8").core(2),
    featured("VK_KHR_buffer_device_address", 1000257000, "bufferDeviceAddress").core(2),
    featured("VK_KHR_shader_atomic_int64", 1000180000, "shaderBufferInt64Atomics shaderSharedInt64Atomics").core(2),
    featured("VK_KHR_shader_float16_int8", 1000082000, "shaderFloat16 shaderInt8").core(2),
    featured("VK_KHR_shader_subgroup_extended_types", 1000175000, "shaderSubgroupExtendedTypes").core(2),
    featured("VK_KHR_uniform_buffer_standard_layout", 1000253000, "uniformBufferStandardLayout").core(2),
    featured("VK_KHR_vulkan_memory_model", 1000211000,
        "vulkanMemoryModel vulkanMemoryModelDeviceScope vulkanMemoryModelAvailabilityVisibilityChains").core(2),

    plain("VK_KHR_format_feature_flags2").core(3),
    plain("VK_KHR_shader_non_semantic_info").core(3),
    featured("VK_EXT_shader_demote_to_helper_invocation", 1000276000, "shaderDemoteToHelperInvocation").core(3),
    featured("VK_KHR_maintenance4", 1000413000, "maintenance4").core(3),
    featured("VK_KHR_shader_integer_dot_product", 1000280000, "shaderIntegerDotProduct").core(3),
    featured("VK_KHR_shader_terminate_invocation", 1000215000, "shaderTerminateInvocation").core(3),
    featured("VK_KHR_zero_initialize_workgroup_memory", 1000325000, "shaderZeroInitializeWorkgroupMemory").core(3),

    featured(ACCELERATION, 1000150013, "accelerationStructure")
        .after(&["VK_EXT_descriptor_indexing", "VK_KHR_buffer_device_address", "VK_KHR_deferred_host_operations"]),
    featured("VK_KHR_ray_query", 1000348013, "rayQuery").after(&[SPIRV_1_4, ACCELERATION]),
    featured("VK_KHR_ray_tracing_maintenance1", 1000386000, "rayTracingMaintenance1").after(&[ACCELERATION]),
    featured("VK_KHR_ray_tracing_pipeline", 1000347000, "rayTracingPipeline - - - rayTraversalPrimitiveCulling")
        .after(&[SPIRV_1_4, ACCELERATION]),
    featured("VK_KHR_ray_tracing_position_fetch", 1000481000, "rayTracingPositionFetch").after(&[ACCELERATION]),
    featured("VK_EXT_mesh_shader", 1000328000, "taskShader meshShader").after(&[SPIRV_1_4]),

    featured("VK_AMD_shader_early_and_late_fragment_tests", 1000321000, "shaderEarlyAndLateFragmentTests"),
    featured("VK_EXT_fragment_density_map", 1000218000, "fragmentDensityMap"),
    featured("VK_EXT_fragment_shader_interlock", 1000251000,
        "fragmentShaderSampleInterlock fragmentShaderPixelInterlock fragmentShaderShadingRateInterlock"),
    featured("VK_EXT_shader_atomic_float", 1000260000,
        "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics \
        shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd \
        shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd shaderImageFloat32Atomics shaderImageFloat32AtomicAdd"),
    featured("VK_EXT_shader_atomic_float2", 1000273000,
        "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax \
        shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics \
        shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax shaderSharedFloat32AtomicMinMax \
        shaderSharedFloat64AtomicMinMax shaderImageFloat32AtomicMinMax").after(&["VK_EXT_shader_atomic_float"]),
    featured("VK_EXT_shader_float8", 1000567000, "shaderFloat8 shaderFloat8CooperativeMatrix"),
    featured("VK_EXT_shader_image_atomic_int64", 1000234000, "shaderImageInt64Atomics"),
    featured("VK_EXT_shader_long_vector", 1000635000, "longVector"),
    featured("VK_EXT_shader_replicated_composites", 1000564000, "shaderReplicatedComposites"),
    featured("VK_EXT_transform_feedback", 1000028000, "transformFeedback geometryStreams"),
    featured("VK_INTEL_shader_integer_functions2", 1000209000, "shaderIntegerFunctions2"),
    featured("VK_KHR_compute_shader_derivatives", 1000201000, "computeDerivativeGroupQuads computeDerivativeGroupLinear"),
    featured("VK_KHR_cooperative_matrix", 1000506000, "cooperativeMatrix"),
    featured("VK_KHR_fragment_shader_barycentric", 1000203000, "fragmentShaderBarycentric"),
    featured("VK_KHR_fragment_shading_rate", 1000226003, "pipelineFragmentShadingRate primitiveFragmentShadingRate")
        .after(&["VK_KHR_create_renderpass2"]),
    featured("VK_KHR_maintenance8", 1000574000, "maintenance8"),
    featured("VK_KHR_shader_bfloat16", 1000141000,
        "shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix"),
    featured("VK_KHR_shader_clock", 1000181000, "shaderSubgroupClock shaderDeviceClock"),
    featured("VK_KHR_shader_expect_assume", 1000544000, "shaderExpectAssume"),
    featured("VK_KHR_shader_float_controls2", 1000528000, "shaderFloatControls2").after(&["VK_KHR_shader_float_controls"]),
    featured("VK_KHR_shader_fma", 1000579000, "shaderFmaFloat16 shaderFmaFloat32 shaderFmaFloat64"),
    featured("VK_KHR_shader_maximal_reconvergence", 1000434000, "shaderMaximalReconvergence"),
    featured("VK_KHR_shader_quad_control", 1000235000, "shaderQuadControl")
        .after(&["VK_KHR_vulkan_memory_model", "VK_KHR_shader_maximal_reconvergence"]),
    featured("VK_KHR_shader_relaxed_extended_instruction", 1000558000, "shaderRelaxedExtendedInstruction"),
    featured("VK_KHR_shader_subgroup_rotate", 1000416000, "shaderSubgroupRotate shaderSubgroupRotateClustered"),
    featured("VK_KHR_shader_subgroup_uniform_control_flow", 1000323000, "shaderSubgroupUniformControlFlow"),
    featured("VK_KHR_shader_untyped_pointers", 1000387000, "shaderUntypedPointers"),
    featured("VK_KHR_workgroup_memory_explicit_layout", 1000336000,
        "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout \
        workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"),
    featured("VK_NV_shader_atomic_float16_vector", 1000563000, "shaderFloat16VectorAtomics"),
    featured("VK_NV_shader_image_footprint", 1000204000, "imageFootprint"),
    featured("VK_NV_shader_sm_builtins", 1000154000, "shaderSMBuiltins"),
];
