//! The environment variables that steer the Vulkan loader, its layers and the driver.

use std::env;

use super::content::BundleContent;
use crate::output::is_credential;
use crate::pattern::pattern;

pub struct DriverVariable {
    pub name: String,
    /// Without secrets.
    pub value: String,
    /// Whether a script should set it on another machine: it is no path, and nothing in it had to be hidden.
    pub is_portable: bool,
}

/// Those that are set, by name. There are none unless a driver is under test.
pub fn driver_variables(content: &BundleContent) -> Vec<DriverVariable> {
    if content.findings.device().is_none() {
        return Vec::new();
    }
    let mut variables = Vec::new();
    for (name, value) in env::vars_os() {
        let Some(name) = name.to_str().filter(|name| steers_vulkan(name)) else { continue };
        let value = value.to_string_lossy();
        // As a word of a command: in a tool's output, the value of any variable would be hidden.
        let shared = match &content.secrets {
            Some(secrets) => String::from_utf8_lossy(&secrets.hide_in_word(value.as_bytes())).into_owned(),
            None => value.to_string(),
        };
        let is_portable = !is_path(name, &value) && shared == value;
        variables.push(DriverVariable { name: name.to_owned(), value: shared, is_portable });
    }
    variables.sort_by(|one, other| one.name.cmp(&other.name));
    variables
}

/// A vendor's name alone is not enough: its other products have variables too, and some hold credentials.
fn steers_vulkan(name: &str) -> bool {
    pattern!(
        STEERING,
        r"(?x) ^(?:
            # The loader and the layers
              VK_(?: ICD_FILENAMES | (?:ADD_)?DRIVER_FILES | (?:ADD_)?(?:IMPLICIT_)?LAYER_[A-Z0-9_]+ | INSTANCE_LAYERS
                   | (?: LOADER | KHRONOS | VALIDATION | LUNARG ) _[A-Z0-9_]+ )
            | (?: ENABLE | DISABLE ) _ (?: [A-Z0-9_]*_ )? (?: VK | VULKAN ) _ [A-Z0-9_]+
            | DISABLE_LAYER_[A-Z0-9_]+ | NODEVICE_SELECT | DRI_PRIME
            # Mesa
            | MESA_(?: VK | SHADER | SPIRV | DISK_CACHE | GLSL_CACHE | LOADER ) _[A-Z0-9_]+ | MESA_DEBUG | DRIRC_CONFIGDIR
            | (?: RADV | ACO | ANV | HASVK | NIR | LVP | GALLIVM | GALLIUM | NVK | NAK | PANVK | IR3 | V3DV? | DZN ) _[A-Z0-9_]+
            | (?: radv | anv ) _[a-z0-9_]+
            | (?: AMD | INTEL | LP | TU | VN | PVR | HK | (?: PAN | BIFROST | AGX | ASAHI | FD ) _MESA ) _(?: DEBUG | PERF | PERFTEST )
            | LP_(?: NATIVE_VECTOR_WIDTH | NUM_THREADS | FORCE_SSE2 ) | AMD_FORCE_FAMILY
            | INTEL_(?: SIMD_DEBUG | DEVID_OVERRIDE | NO_HW | PRECISE_TRIG | FORCE_PROBE )
            # Other drivers
            | AMD_VULKAN_ICD | AMDVLK_[A-Z0-9_]+ | MVK_(?: CONFIG_[A-Z0-9_]+ | DEBUG )
            | __(?: VK_LAYER_NV | NV_PRIME | GL ) _[A-Za-z0-9_]+
        )$"
    );
    STEERING.is_match(name) && !is_credential(name)
}

/// A file in the current folder has no separator, so the name counts too.
fn is_path(name: &str, value: &str) -> bool {
    pattern!(PATH_NAME, r"(PATH|FILE|FILES|FILENAMES?|DIR)$");
    value.contains(['/', '\\']) || PATH_NAME.is_match(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_variables_of_vulkan_count() {
        for name in
            ["VK_ICD_FILENAMES", "VK_LOADER_LAYERS_ENABLE", "RADV_FORCE_FAMILY", "INTEL_DEBUG", "LP_NUM_THREADS"]
        {
            assert!(steers_vulkan(name), "{name}");
        }
        for name in
            ["HOME", "VK_APP_ID", "VK_LAYER_TOKEN", "INTEL_LICENSE_FILE", "AMD_ACCOUNT", "RADV_DEBUG;x", "LP_USER"]
        {
            assert!(!steers_vulkan(name), "{name}");
        }
    }
}
