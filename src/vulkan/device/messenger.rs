//! What a driver tells a debug messenger. Some give the reason for an error only there.

use std::ffi::c_void;
use std::sync::Mutex;

use ash::vk::{self, DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};

use crate::vulkan::error::RunError;

/// The last ones are nearest to the error.
const KEPT_MESSAGES: usize = 8;

static MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// The instance must have `VK_EXT_debug_utils`.
pub fn listen(entry: &ash::Entry, instance: &ash::Instance) {
    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::ERROR | Severity::WARNING)
        .message_type(Kind::GENERAL | Kind::VALIDATION)
        .pfn_user_callback(Some(receive));
    // SAFETY: the callback is a plain function, and the instance is never destroyed. If the call fails, an error only
    // lacks the driver's words.
    let _ = unsafe { ash::ext::debug_utils::Instance::new(entry, instance).create_debug_utils_messenger(&info, None) };
}

unsafe extern "system" fn receive(
    _: Severity,
    kind: Kind,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan lends the data and its text for the time of the call.
    let text = unsafe { data.as_ref().and_then(|data| data.message_as_c_str()) }.unwrap_or_default().to_string_lossy();
    if kind.contains(Kind::VALIDATION) {
        // A validation layer stops printing by itself once there is a messenger.
        eprintln!("{text}");
    } else if let Ok(mut messages) = MESSAGES.lock() {
        messages.push(text.split_whitespace().collect::<Vec<_>>().join(" "));
    }
    vk::FALSE
}

/// Drops what was said so far, such as the loader's remarks on other drivers.
pub fn forget_messages() {
    take_messages();
}

/// Adds the driver's words to an error that it returned.
pub fn explain(error: RunError) -> RunError {
    let RunError::Vulkan { call, result, .. } = error else { return error };
    let mut messages = take_messages();
    messages.dedup();
    RunError::Vulkan { call, result, reasons: messages.split_off(messages.len().saturating_sub(KEPT_MESSAGES)) }
}

fn take_messages() -> Vec<String> {
    MESSAGES.lock().map(|mut messages| std::mem::take(&mut *messages)).unwrap_or_default()
}
