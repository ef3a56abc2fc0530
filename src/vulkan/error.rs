//! Why a run on a driver gave no outputs.

use ash::prelude::VkResult;
use ash::vk;

use crate::analysis::interface::InterfaceError;
use crate::data::DataError;

/// By these words a bundle's scripts know that the machine lacks a device.
pub const NO_SETUP: &str = "cannot set up Vulkan";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    /// The module is not at fault, and neither is the driver.
    #[error("this module cannot be run here: {0}")]
    Lacking(String),
    /// The text holds nothing of ours about the module, so that two runs can be compared by it. `reasons` are the
    /// driver's own words.
    #[error("{call} returned VK_{result:?}{}", reasons.iter().map(|reason| format!(": {reason}")).collect::<String>())]
    Vulkan { call: &'static str, result: vk::Result, reasons: Vec<String> },
    #[error("vkQueueWaitIdle succeeded, but the device had dropped the work, as it may when it is reset after a hang")]
    Unfinished,
    /// No module could be run: there is no loader, no driver or no such device.
    #[error("{NO_SETUP}: {0}")]
    Setup(String),
}

impl From<InterfaceError> for RunError {
    fn from(error: InterfaceError) -> Self {
        Self::Lacking(error.to_string())
    }
}

impl From<DataError> for RunError {
    fn from(error: DataError) -> Self {
        Self::Lacking(error.to_string())
    }
}

pub fn lacking<T>(reason: impl Into<String>) -> Result<T, RunError> {
    Err(RunError::Lacking(reason.into()))
}

pub trait NameCall<T> {
    /// Names the Vulkan call that gave this result.
    fn of(self, call: &'static str) -> Result<T, RunError>;
}

impl<T> NameCall<T> for VkResult<T> {
    fn of(self, call: &'static str) -> Result<T, RunError> {
        self.map_err(|result| RunError::Vulkan { call, result, reasons: Vec::new() })
    }
}
