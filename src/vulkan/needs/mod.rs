//! What a device must offer for a module, after the "SPIR-V Environment" appendix of the Vulkan specification.

mod capabilities;
mod demand;
mod extensions;

pub use demand::{Demand, Need, declared_demands, entry_demands};
pub use extensions::{CORE_FEATURES, DeviceExtension};
