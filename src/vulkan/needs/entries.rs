//! What the generated tables are made of.

use ash::vk::SubgroupFeatureFlags;

/// What lets a module declare a capability.
pub enum Enabler {
    Always,
    /// Any one of these features.
    Feature(&'static [&'static str]),
    Extension(&'static str),
    Subgroup(SubgroupFeatureFlags),
}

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

pub const fn extension(
    name: &'static str,
    core_since: Option<u32>,
    depends_on: &'static [&'static str],
    structure: i32,
    features: &'static str,
) -> DeviceExtension {
    DeviceExtension { name, core_since, depends_on, structure, features }
}
