//! A workspace whose runs go to lavapipe.

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::common::{Outcome, Workspace, names_in, project_file, succeed, tool};

const INSTALL: &str = "run scripts/test, or `apt-get install mesa-vulkan-drivers vulkan-validationlayers`";

pub struct Rig(Workspace);

impl Deref for Rig {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.0
    }
}

/// A value for `--device`: the manifest in `$LAVAPIPE`, or else the system's. Under Wine only the name reaches it.
pub fn lavapipe() -> PathBuf {
    if let Some(manifest) = std::env::var_os("LAVAPIPE") {
        return manifest.into();
    }
    if cfg!(windows) {
        return "llvmpipe".into();
    }
    let folder = PathBuf::from("/usr/share/vulkan/icd.d");
    let names = if folder.is_dir() { names_in(&folder) } else { Vec::new() };
    // The one for a 64-bit processor is the last.
    let name = names.iter().rfind(|name| name.starts_with("lvp_icd"));
    folder.join(name.unwrap_or_else(|| panic!("lavapipe is not installed; {INSTALL}")))
}

impl Rig {
    pub fn new() -> Self {
        Self(Workspace::new())
    }

    /// Compiles GLSL, which needs no `#version`, to `NAME.spv`. The name ends in the stage, as in `first.frag`.
    pub fn compile(&self, name: &str, source: &str) -> &Self {
        let path = self.write(name, format!("#version 460\n{source}"));
        let output = self.path(format!("{name}.spv"));
        succeed(tool("glslangValidator").args(["--target-env", "vulkan1.1", "-o"]).arg(output).arg(path));
        self
    }

    pub fn write_words(&self, name: &str, words: &[u32]) {
        self.write(name, crate::common::shaders::bytes(words));
    }

    /// `scripts/test-gpu` sets `$TEST_DEVICE` to a value for `--device`, which then takes lavapipe's place.
    pub fn on_lavapipe(&self, line: &str) -> Command {
        let mut command = self.shrink_command(line);
        match std::env::var_os("TEST_DEVICE") {
            Some(device) if device.is_empty() || !line.contains("--vulkan") => &mut command,
            Some(device) => command.arg("--device").arg(device),
            // `scripts/test-windows` leaves the loader no other driver.
            None if cfg!(windows) => &mut command,
            None => command.env_remove("VK_DRIVER_FILES").env("VK_ICD_FILENAMES", lavapipe()),
        };
        command.env("XDG_RUNTIME_DIR", self.outside("")).env("XDG_CACHE_HOME", self.outside(""));
        command
    }

    /// On lavapipe with one of the faults of `faulty_driver.c`.
    pub fn on_faulty_driver(&self, fault: &str, line: &str) -> Outcome {
        Outcome::of(self.with_faulty_driver(fault, &mut self.on_lavapipe(line)))
    }

    pub fn with_faulty_driver<'a>(&self, fault: &str, command: &'a mut Command) -> &'a mut Command {
        let library = self.outside("libfaulty.so");
        if !library.exists() {
            let source = project_file("tests/integration/drivers/faulty_driver.c");
            succeed(Command::new("cc").args(["-shared", "-fPIC", "-o"]).arg(&library).arg(source).arg("-ldl"));
        }
        let mut manifest: Value = serde_json::from_slice(&fs::read(lavapipe()).unwrap()).unwrap();
        let sound = std::mem::replace(&mut manifest["ICD"]["library_path"], json!(library));
        let manifest = self.write(self.outside("faulty.json"), manifest.to_string());
        command.env("VK_ICD_FILENAMES", manifest).env("SOUND_DRIVER", sound.as_str().unwrap()).env("FAULT", fault)
    }

    /// What `--run --vulkan` prints. The validation layer must find no error.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Value {
        // Wine's loader has no layers.
        if cfg!(windows) {
            let outcome = Outcome::of(&mut self.on_lavapipe(&format!("--run --vulkan {arguments}")));
            return serde_json::from_str(&outcome.exits(0).stdout).unwrap();
        }
        let log = self.outside("layer.log");
        let settings = format!(
            "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n\
            khronos_validation.report_flags = error\n\
            khronos_validation.log_filename = {}\n",
            log.display()
        );
        let mut command = self.on_lavapipe(&format!("--run --vulkan {arguments}"));
        command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
        command.env("VK_LAYER_SETTINGS_PATH", self.write(self.outside("vk_layer_settings.txt"), settings));
        let outcome = Outcome::of(&mut command);
        let findings = fs::read_to_string(log)
            .unwrap_or_else(|_| panic!("the validation layer was not loaded; {INSTALL}\n{}", outcome.stderr));
        // A layer that is older than the driver does not know the structures of its newest features.
        let is_error = |line: &str| line.contains("Validation Error") && !line.contains("unknown VkStructureType");
        assert!(!findings.lines().any(is_error), "{findings}");
        // Some versions of the layer greet on standard output.
        let printed = outcome.exits(0).stdout;
        serde_json::from_str(&printed[printed.find('{').unwrap()..]).unwrap()
    }
}

pub fn floats<const N: usize>(values: [f32; N]) -> Value {
    json!(values.map(f32::to_bits)[..])
}
