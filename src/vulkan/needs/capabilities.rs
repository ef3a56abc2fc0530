//! The Vulkan counterpart of each SPIR-V capability and extension.

use ash::vk::SubgroupFeatureFlags;
use spirv::Capability;

/// What lets a module declare a capability.
pub enum Enabler {
    Always,
    /// Any one of these features.
    Feature(&'static [&'static str]),
    Extension(&'static str),
    Subgroup(SubgroupFeatureFlags),
}

/// `None` for a capability that Vulkan lacks, or that needs more from a pipeline than is built here.
#[rustfmt::skip]
pub fn enabler(capability: Capability) -> Option<Enabler> {
    use Capability::*;
    use Enabler::{Always, Extension, Feature, Subgroup};
    Some(match capability {
        Matrix | Shader | InputAttachment | Sampled1D | Image1D | SampledBuffer | ImageBuffer | ImageQuery
        | DerivativeControl | StorageImageExtendedFormats | DeviceGroup => Always,

        Geometry => Feature(&["geometryShader"]),
        Tessellation => Feature(&["tessellationShader"]),
        TessellationPointSize | GeometryPointSize => Feature(&["shaderTessellationAndGeometryPointSize"]),
        ClipDistance => Feature(&["shaderClipDistance"]),
        CullDistance => Feature(&["shaderCullDistance"]),
        SampleRateShading | InterpolationFunction => Feature(&["sampleRateShading"]),
        MultiViewport => Feature(&["multiViewport"]),
        MultiView => Feature(&["multiview"]),
        DrawParameters => Feature(&["shaderDrawParameters"]),
        ShaderViewportIndex | ShaderLayer | ShaderViewportIndexLayerEXT => Extension("VK_EXT_shader_viewport_index_layer"),
        TransformFeedback => Feature(&["transformFeedback"]),
        GeometryStreams => Feature(&["geometryStreams"]),
        MeshShadingEXT => Feature(&["meshShader"]),

        Float16 => Feature(&["shaderFloat16"]),
        Float64 => Feature(&["shaderFloat64"]),
        Int8 => Feature(&["shaderInt8"]),
        Int16 => Feature(&["shaderInt16"]),
        Int64 => Feature(&["shaderInt64"]),
        BFloat16TypeKHR => Feature(&["shaderBFloat16Type"]),
        BFloat16DotProductKHR => Feature(&["shaderBFloat16DotProduct"]),
        BFloat16CooperativeMatrixKHR => Feature(&["shaderBFloat16CooperativeMatrix"]),
        Float8EXT => Feature(&["shaderFloat8"]),
        Float8CooperativeMatrixEXT => Feature(&["shaderFloat8CooperativeMatrix"]),
        CooperativeMatrixKHR => Feature(&["cooperativeMatrix"]),
        LongVectorEXT => Feature(&["longVector"]),
        ReplicatedCompositesEXT => Feature(&["shaderReplicatedComposites"]),
        DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ => {
            Extension("VK_KHR_shader_float_controls")
        }
        FloatControls2 => Feature(&["shaderFloatControls2"]),
        FMAKHR => Feature(&["shaderFmaFloat32", "shaderFmaFloat16", "shaderFmaFloat64"]),
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {
            Feature(&["shaderIntegerDotProduct"])
        }
        IntegerFunctions2INTEL => Feature(&["shaderIntegerFunctions2"]),
        ExpectAssumeKHR => Feature(&["shaderExpectAssume"]),
        ShaderClockKHR => Extension("VK_KHR_shader_clock"),

        StorageBuffer8BitAccess => Feature(&["storageBuffer8BitAccess"]),
        UniformAndStorageBuffer8BitAccess => Feature(&["uniformAndStorageBuffer8BitAccess"]),
        StoragePushConstant8 => Feature(&["storagePushConstant8"]),
        StorageBuffer16BitAccess => Feature(&["storageBuffer16BitAccess"]),
        UniformAndStorageBuffer16BitAccess => Feature(&["uniformAndStorageBuffer16BitAccess"]),
        StoragePushConstant16 => Feature(&["storagePushConstant16"]),
        StorageInputOutput16 => Feature(&["storageInputOutput16"]),
        VariablePointers => Feature(&["variablePointers"]),
        VariablePointersStorageBuffer => Feature(&["variablePointersStorageBuffer"]),
        UntypedPointersKHR => Feature(&["shaderUntypedPointers"]),
        PhysicalStorageBufferAddresses => Feature(&["bufferDeviceAddress"]),
        VulkanMemoryModel => Feature(&["vulkanMemoryModel"]),
        VulkanMemoryModelDeviceScope => Feature(&["vulkanMemoryModelDeviceScope"]),
        WorkgroupMemoryExplicitLayoutKHR => Feature(&["workgroupMemoryExplicitLayout"]),
        WorkgroupMemoryExplicitLayout8BitAccessKHR => Feature(&["workgroupMemoryExplicitLayout8BitAccess"]),
        WorkgroupMemoryExplicitLayout16BitAccessKHR => Feature(&["workgroupMemoryExplicitLayout16BitAccess"]),

        Int64Atomics => Feature(&["shaderBufferInt64Atomics", "shaderSharedInt64Atomics", "shaderImageInt64Atomics"]),
        AtomicFloat16AddEXT => Feature(&["shaderBufferFloat16AtomicAdd", "shaderSharedFloat16AtomicAdd"]),
        AtomicFloat32AddEXT => {
            Feature(&["shaderBufferFloat32AtomicAdd", "shaderSharedFloat32AtomicAdd", "shaderImageFloat32AtomicAdd"])
        }
        AtomicFloat64AddEXT => Feature(&["shaderBufferFloat64AtomicAdd", "shaderSharedFloat64AtomicAdd"]),
        AtomicFloat16MinMaxEXT => Feature(&["shaderBufferFloat16AtomicMinMax", "shaderSharedFloat16AtomicMinMax"]),
        AtomicFloat32MinMaxEXT => Feature(&[
            "shaderBufferFloat32AtomicMinMax", "shaderSharedFloat32AtomicMinMax", "shaderImageFloat32AtomicMinMax",
        ]),
        AtomicFloat64MinMaxEXT => Feature(&["shaderBufferFloat64AtomicMinMax", "shaderSharedFloat64AtomicMinMax"]),
        AtomicFloat16VectorNV => Feature(&["shaderFloat16VectorAtomics"]),

        ImageGatherExtended => Feature(&["shaderImageGatherExtended"]),
        ImageCubeArray | SampledCubeArray => Feature(&["imageCubeArray"]),
        StorageImageMultisample | ImageMSArray => Feature(&["shaderStorageImageMultisample"]),
        StorageImageReadWithoutFormat => Feature(&["shaderStorageImageReadWithoutFormat"]),
        StorageImageWriteWithoutFormat => Feature(&["shaderStorageImageWriteWithoutFormat"]),
        SparseResidency => Feature(&["shaderResourceResidency"]),
        MinLod => Feature(&["shaderResourceMinLod"]),
        Int64ImageEXT => Feature(&["shaderImageInt64Atomics"]),
        ImageFootprintNV => Feature(&["imageFootprint"]),
        ImageReadWriteLodAMD => Extension("VK_AMD_shader_image_load_store_lod"),
        ImageGatherBiasLodAMD => Extension("VK_AMD_texture_gather_bias_lod"),
        FragmentMaskAMD => Extension("VK_AMD_shader_fragment_mask"),

        ShaderNonUniform => Extension("VK_EXT_descriptor_indexing"),
        RuntimeDescriptorArray => Feature(&["runtimeDescriptorArray"]),
        UniformBufferArrayDynamicIndexing => Feature(&["shaderUniformBufferArrayDynamicIndexing"]),
        SampledImageArrayDynamicIndexing => Feature(&["shaderSampledImageArrayDynamicIndexing"]),
        StorageBufferArrayDynamicIndexing => Feature(&["shaderStorageBufferArrayDynamicIndexing"]),
        StorageImageArrayDynamicIndexing => Feature(&["shaderStorageImageArrayDynamicIndexing"]),
        InputAttachmentArrayDynamicIndexing => Feature(&["shaderInputAttachmentArrayDynamicIndexing"]),
        UniformTexelBufferArrayDynamicIndexing => Feature(&["shaderUniformTexelBufferArrayDynamicIndexing"]),
        StorageTexelBufferArrayDynamicIndexing => Feature(&["shaderStorageTexelBufferArrayDynamicIndexing"]),
        UniformBufferArrayNonUniformIndexing => Feature(&["shaderUniformBufferArrayNonUniformIndexing"]),
        SampledImageArrayNonUniformIndexing => Feature(&["shaderSampledImageArrayNonUniformIndexing"]),
        StorageBufferArrayNonUniformIndexing => Feature(&["shaderStorageBufferArrayNonUniformIndexing"]),
        StorageImageArrayNonUniformIndexing => Feature(&["shaderStorageImageArrayNonUniformIndexing"]),
        InputAttachmentArrayNonUniformIndexing => Feature(&["shaderInputAttachmentArrayNonUniformIndexing"]),
        UniformTexelBufferArrayNonUniformIndexing => Feature(&["shaderUniformTexelBufferArrayNonUniformIndexing"]),
        StorageTexelBufferArrayNonUniformIndexing => Feature(&["shaderStorageTexelBufferArrayNonUniformIndexing"]),

        GroupNonUniform => Subgroup(SubgroupFeatureFlags::BASIC),
        GroupNonUniformVote => Subgroup(SubgroupFeatureFlags::VOTE),
        GroupNonUniformArithmetic => Subgroup(SubgroupFeatureFlags::ARITHMETIC),
        GroupNonUniformBallot => Subgroup(SubgroupFeatureFlags::BALLOT),
        GroupNonUniformShuffle => Subgroup(SubgroupFeatureFlags::SHUFFLE),
        GroupNonUniformShuffleRelative => Subgroup(SubgroupFeatureFlags::SHUFFLE_RELATIVE),
        GroupNonUniformClustered => Subgroup(SubgroupFeatureFlags::CLUSTERED),
        GroupNonUniformQuad => Subgroup(SubgroupFeatureFlags::QUAD),
        GroupNonUniformPartitionedEXT => Subgroup(SubgroupFeatureFlags::PARTITIONED_NV),
        GroupNonUniformRotateKHR => Feature(&["shaderSubgroupRotate"]),
        QuadControlKHR => Feature(&["shaderQuadControl"]),
        SubgroupBallotKHR => Extension("VK_EXT_shader_subgroup_ballot"),
        SubgroupVoteKHR => Extension("VK_EXT_shader_subgroup_vote"),
        Groups => Extension("VK_AMD_shader_ballot"),
        ShaderSMBuiltinsNV => Feature(&["shaderSMBuiltins"]),
        ComputeDerivativeGroupQuadsKHR => Feature(&["computeDerivativeGroupQuads"]),
        ComputeDerivativeGroupLinearKHR => Feature(&["computeDerivativeGroupLinear"]),

        DemoteToHelperInvocation => Feature(&["shaderDemoteToHelperInvocation"]),
        FragmentShaderSampleInterlockEXT => Feature(&["fragmentShaderSampleInterlock"]),
        FragmentShaderPixelInterlockEXT => Feature(&["fragmentShaderPixelInterlock"]),
        FragmentShaderShadingRateInterlockEXT => Feature(&["fragmentShaderShadingRateInterlock"]),
        FragmentBarycentricKHR => Feature(&["fragmentShaderBarycentric"]),
        FragmentShadingRateKHR => Feature(&["pipelineFragmentShadingRate", "primitiveFragmentShadingRate"]),
        FragmentDensityEXT => Feature(&["fragmentDensityMap"]),
        FragmentFullyCoveredEXT => Extension("VK_EXT_conservative_rasterization"),
        SampleMaskPostDepthCoverage => Extension("VK_EXT_post_depth_coverage"),
        StencilExportEXT => Extension("VK_EXT_shader_stencil_export"),
        SampleMaskOverrideCoverageNV => Extension("VK_NV_sample_mask_override_coverage"),
        GeometryShaderPassthroughNV => Extension("VK_NV_geometry_shader_passthrough"),
        ShaderViewportMaskNV => Extension("VK_NV_viewport_array2"),

        RayTracingKHR => Feature(&["rayTracingPipeline"]),
        RayQueryKHR => Feature(&["rayQuery"]),
        RayTraversalPrimitiveCullingKHR => Feature(&["rayTraversalPrimitiveCulling", "rayQuery"]),
        RayCullMaskKHR => Feature(&["rayTracingMaintenance1"]),
        RayTracingPositionFetchKHR | RayQueryPositionFetchKHR => Feature(&["rayTracingPositionFetch"]),
        _ => return None,
    })
}

/// The device extension that lets a module declare a SPIR-V extension. Most have the same name.
pub fn device_extension(spirv_extension: &str) -> String {
    let name = spirv_extension.strip_prefix("SPV_").unwrap_or(spirv_extension);
    let renamed = match name {
        "EXT_demote_to_helper_invocation" => "EXT_shader_demote_to_helper_invocation",
        "EXT_float8" => "EXT_shader_float8",
        "EXT_fragment_fully_covered" => "EXT_conservative_rasterization",
        "EXT_fragment_invocation_density" => "EXT_fragment_density_map",
        "EXT_long_vector" => "EXT_shader_long_vector",
        "EXT_physical_storage_buffer" | "KHR_physical_storage_buffer" => "KHR_buffer_device_address",
        "EXT_replicated_composites" => "EXT_shader_replicated_composites",
        "EXT_shader_atomic_float_add" => "EXT_shader_atomic_float",
        "EXT_shader_atomic_float_min_max" | "EXT_shader_atomic_float16_add" => "EXT_shader_atomic_float2",
        "EXT_shader_image_int64" => "EXT_shader_image_atomic_int64",
        "KHR_post_depth_coverage" => "EXT_post_depth_coverage",
        "KHR_ray_cull_mask" => "KHR_ray_tracing_maintenance1",
        "KHR_ray_tracing" => "KHR_ray_tracing_pipeline",
        "KHR_shader_ballot" => "EXT_shader_subgroup_ballot",
        "KHR_subgroup_vote" => "EXT_shader_subgroup_vote",
        "NV_shader_atomic_fp16_vector" => "NV_shader_atomic_float16_vector",
        "KHR_bfloat16"
        | "KHR_expect_assume"
        | "KHR_float_controls"
        | "KHR_float_controls2"
        | "KHR_fma"
        | "KHR_integer_dot_product"
        | "KHR_maximal_reconvergence"
        | "KHR_non_semantic_info"
        | "KHR_quad_control"
        | "KHR_relaxed_extended_instruction"
        | "KHR_subgroup_rotate"
        | "KHR_subgroup_uniform_control_flow"
        | "KHR_terminate_invocation"
        | "KHR_untyped_pointers" => return name.replace("KHR_", "VK_KHR_shader_"),
        same => same,
    };
    format!("VK_{renamed}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vulkan::needs::extensions::{CORE_FEATURES, DeviceExtension};

    #[test]
    fn every_feature_of_a_capability_is_in_the_table() {
        for capability in (0..=u16::MAX.into()).filter_map(Capability::from_u32) {
            let Some(Enabler::Feature(features)) = enabler(capability) else { continue };
            for feature in features {
                let is_core = CORE_FEATURES.split_whitespace().any(|name| name == *feature);
                assert!(is_core || DeviceExtension::with_feature(feature).is_some(), "{feature}");
            }
        }
    }
}
