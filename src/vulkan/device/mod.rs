//! Finding a device, asking what it supports, and opening it.

mod adapter;
mod features;
mod limits;
mod messenger;
mod subgroups;

pub use adapter::{Adapter, DeviceChoice, DeviceDescription, switch_caches_off};
pub use features::open;
pub use limits::{DescriptorBudget, check_limits};
pub use messenger::explain;
pub use subgroups::SubgroupSize;
