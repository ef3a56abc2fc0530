//! The loader, and the physical device that the user means.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::path::Path;

use ash::vk;
use serde::{Deserialize, Serialize};

use super::messenger;
use crate::vulkan::error::RunError;
use crate::vulkan::needs::DeviceExtension;

/// The newest minor version of Vulkan that is asked for. Later additions are used as extensions.
const NEWEST_MINOR: u32 = 3;

const DRIVER_ADVICE: &str = "install a driver, such as Mesa's lavapipe, or give one's manifest to --device";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceChoice {
    /// A part of the device's name in any letter case, or the path of a driver's manifest.
    pub name: Option<String>,
    pub build_only: bool,
}

impl DeviceChoice {
    /// Makes a manifest's path absolute, since runs start in other folders.
    pub fn new(name: Option<String>, build_only: bool) -> std::io::Result<Self> {
        let mut choice = Self { name, build_only };
        if let Some(manifest) = choice.manifest() {
            choice.name = Some(std::path::absolute(manifest)?.to_string_lossy().into_owned());
        }
        Ok(choice)
    }

    pub fn manifest(&self) -> Option<&Path> {
        let path = Path::new(self.name.as_ref()?);
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")).then_some(path)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceDescription {
    pub name: String,
    /// The driver's name and version.
    pub driver: String,
    pub is_gpu: bool,
    /// The default for a compute shader.
    pub subgroup_size: u32,
}

/// A physical device.
pub struct Adapter {
    pub instance: ash::Instance,
    pub handle: vk::PhysicalDevice,
    pub name: String,
    pub properties: vk::PhysicalDeviceProperties,
    /// The minor version of Vulkan that both sides have.
    pub minor: u32,
    extensions: BTreeSet<String>,
}

/// With a cache, a candidate that was seen before would not meet the compiler again, and thousands would fill it.
pub fn switch_caches_off() {
    let switches =
        [("MESA_SHADER_CACHE_DISABLE", "true"), ("__GL_SHADER_DISK_CACHE", "0"), ("AMD_VK_USE_PIPELINE_CACHE", "0")];
    for (name, value) in switches {
        if std::env::var_os(name).is_none() {
            // SAFETY: no driver is loaded yet, and Rust's own readers of the environment take its lock.
            unsafe { std::env::set_var(name, value) };
        }
    }
}

impl Adapter {
    pub fn choose(choice: &DeviceChoice) -> Result<Self, RunError> {
        if let Some(manifest) = choice.manifest() {
            use_only_driver(manifest)?;
        }
        let instance = create_instance()?;
        // SAFETY: the instance is never destroyed.
        let handles = unsafe { instance.enumerate_physical_devices() }.unwrap_or_default();
        let mut adapters: Vec<Self> = handles.into_iter().map(|handle| Self::new(instance.clone(), handle)).collect();
        if adapters.is_empty() {
            return Err(RunError::Setup(format!("no Vulkan driver has a device; {DRIVER_ADVICE}")));
        }
        let position = match choice.name.as_ref().filter(|_| choice.manifest().is_none()) {
            None => adapters.iter().position(Self::is_gpu).unwrap_or(0),
            Some(part) => {
                let fits = |adapter: &Self| adapter.name.to_lowercase().contains(&part.to_lowercase());
                adapters.iter().position(fits).ok_or_else(|| {
                    let names: Vec<&str> = adapters.iter().map(|adapter| adapter.name.as_str()).collect();
                    RunError::Setup(format!(
                        "no device has {part:?} in its name; give --device a part of one of these: {}",
                        names.join("; ")
                    ))
                })?
            }
        };
        let adapter = adapters.swap_remove(position);
        if adapter.minor == 0 {
            let name = adapter.name;
            return Err(RunError::Setup(format!(
                "{name} has only Vulkan 1.0, and 1.1 is needed; pick another --device"
            )));
        }
        Ok(adapter)
    }

    fn new(instance: ash::Instance, handle: vk::PhysicalDevice) -> Self {
        // SAFETY: the handle is this instance's.
        let (properties, extensions) = unsafe {
            (instance.get_physical_device_properties(handle), instance.enumerate_device_extension_properties(handle))
        };
        Self {
            name: owned(properties.device_name_as_c_str()),
            minor: vk::api_version_minor(properties.api_version).min(NEWEST_MINOR),
            extensions: extensions.iter().flatten().map(|offered| owned(offered.extension_name_as_c_str())).collect(),
            instance,
            handle,
            properties,
        }
    }

    pub fn is_gpu(&self) -> bool {
        ![vk::PhysicalDeviceType::CPU, vk::PhysicalDeviceType::OTHER].contains(&self.properties.device_type)
    }

    /// Whether an extension is part of the version in use, and so needs no enabling.
    pub fn includes(&self, extension: &str) -> bool {
        DeviceExtension::named(extension).and_then(|known| known.core_since).is_some_and(|since| since <= self.minor)
    }

    pub fn offers(&self, extension: &str) -> bool {
        self.includes(extension) || self.extensions.contains(extension)
    }

    /// The device must offer the extension that defines `T`.
    pub fn further_properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut further = T::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut further);
        // SAFETY: the chain is two live structures.
        unsafe { self.instance.get_physical_device_properties2(self.handle, &mut all) };
        further
    }

    pub fn describe(&self) -> DeviceDescription {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        if self.offers("VK_KHR_driver_properties") {
            driver = self.further_properties();
        }
        let mut version = owned(driver.driver_info_as_c_str());
        if version.is_empty() {
            let number = self.properties.driver_version;
            version = format!("{}.{}.{}", number >> 22, vk::api_version_minor(number), vk::api_version_patch(number));
        }
        let driver = format!("{} {version}", owned(driver.driver_name_as_c_str())).trim().to_owned();
        let subgroup_size = self.further_properties::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size;
        DeviceDescription { name: self.name.clone(), driver, is_gpu: self.is_gpu(), subgroup_size }
    }
}

fn use_only_driver(manifest: &Path) -> Result<(), RunError> {
    if let Err(error) = std::fs::read(manifest) {
        let path = manifest.display();
        return Err(RunError::Setup(format!("cannot read the driver's manifest {path} ({error}); check the path")));
    }
    // Loaders before 1.3.207 know only the second.
    for variable in ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"] {
        // SAFETY: no driver is loaded yet, and Rust's own readers of the environment take its lock.
        unsafe { std::env::set_var(variable, manifest) };
    }
    Ok(())
}

fn owned<E>(text: Result<&CStr, E>) -> String {
    text.unwrap_or_default().to_string_lossy().into_owned()
}

fn create_instance() -> Result<ash::Instance, RunError> {
    // SAFETY: loading runs the system's Vulkan loader, which is what the user has asked for.
    let entry = unsafe { ash::Entry::load() }.map_err(|error| {
        RunError::Setup(format!(
            "the Vulkan loader cannot be loaded ({error}); install it (Debian's libvulkan1) and a driver"
        ))
    })?;
    // Dropping it would unload the library under the driver's threads.
    let entry = ManuallyDrop::new(entry);
    let application = vk::ApplicationInfo::default()
        .application_name(c"spirv-shrink")
        .api_version(vk::make_api_version(0, 1, NEWEST_MINOR, 0));
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    // The loader itself offers the messenger, whatever the driver.
    let mut extensions = vec![ash::ext::debug_utils::NAME.as_ptr()];
    // The loader hides drivers that are built on Metal unless it is asked for them.
    if cfg!(target_vendor = "apple") {
        info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        extensions.push(ash::khr::portability_enumeration::NAME.as_ptr());
    }
    // SAFETY: all that `info` points to is alive.
    let instance =
        unsafe { entry.create_instance(&info.enabled_extension_names(&extensions), None) }.map_err(|result| {
            RunError::Setup(format!("no Vulkan driver starts (vkCreateInstance gives VK_{result:?}); {DRIVER_ADVICE}"))
        })?;
    messenger::listen(&entry, &instance);
    Ok(instance)
}
