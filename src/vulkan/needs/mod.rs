//! What a device must offer for a module, after the "SPIR-V Environment" appendix of the Vulkan specification.

mod demand;
mod entries;
#[rustfmt::skip]
mod tables;

pub use demand::{Demand, Need, declared_demands, entry_demands};
pub use entries::DeviceExtension;
pub use tables::CORE_FEATURES;

impl DeviceExtension {
    pub fn named(name: &str) -> Option<&'static Self> {
        tables::EXTENSIONS.iter().find(|extension| extension.name == name)
    }

    /// A vendor's extension and its successor may share a feature. The successor comes first.
    pub fn with_feature(feature: &str) -> impl Iterator<Item = &'static Self> {
        tables::EXTENSIONS.iter().filter(move |extension| extension.features.split(' ').any(|name| name == feature))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_feature_of_a_capability_is_in_the_table() {
        for capability in (0..=u16::MAX.into()).filter_map(spirv::Capability::from_u32) {
            let Some(entries::Enabler::Feature(features)) = tables::enabler(capability) else { continue };
            for feature in features {
                let is_core = CORE_FEATURES.split(' ').any(|name| name == *feature);
                assert!(is_core || DeviceExtension::with_feature(feature).next().is_some(), "{feature}");
            }
        }
    }
}
