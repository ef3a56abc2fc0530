//! `--vulkan`: the command is this program again, so that a driver's crash or hang is a run's like any other.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::data::DataChoice;
use super::observation::{Conditions, Observation, Product, Subject};
use super::printout::{CANNOT_RUN_STATUS, ERROR_STATUS, PANIC_STATUS};
use crate::cancel::Cancel;
use crate::input::TestCase;
use crate::pattern::pattern;
use crate::process::{Ending, Executor, INPUT_MARK, Request, Run, UserCommand, Watch, excerpt, own_program};
use crate::vulkan::{self, DeviceChoice, DeviceDescription};

/// The first argument of a child that describes a device. The number is the version of what it prints.
pub const DESCRIBE_DEVICE: &str = "__device-1";
/// A shader that loops for ever would otherwise keep the first run waiting without a word.
const PATIENCE: Duration = Duration::from_secs(120);

pattern!(VULKAN_LOADER, r"(?i)^(libvulkan\.so|vulkan-1\.dll|winevulkan\.dll)");
pattern!(VULKAN_CALL, r"\bvk[A-Z]\w+");
// These come before the driver has seen anything of the module.
pattern!(SETUP_CALL, r"\bvk(CreateInstance|Enumerate)");

pub struct Driver {
    choice: DeviceChoice,
    device: DeviceDescription,
    further_modules: usize,
}

impl Driver {
    pub fn find(executor: &Executor, choice: &DeviceChoice, further_modules: usize, cancel: &Cancel) -> Result<Self> {
        Ok(Self { choice: choice.clone(), device: find_device(executor, choice, cancel)?, further_modules })
    }
}

/// What the child of [`Driver::find`] prints.
pub fn describe_device(name: Option<String>) -> Result<String> {
    let found = vulkan::describe_device(&DeviceChoice { name, build_only: true })?;
    Ok(serde_json::to_string(&found)? + "\n")
}

/// Asks through a run, since under `--launcher` the device is on another machine, and since a driver may crash.
fn find_device(executor: &Executor, choice: &DeviceChoice, cancel: &Cancel) -> Result<DeviceDescription> {
    let mut words = vec![own_program()?.into(), DESCRIBE_DEVICE.into()];
    words.extend(choice.name.iter().map(OsString::from));
    let watch = Watch { output: true, stack: false };
    let request = Request { command: &UserCommand::Words(words), files: &[], timeout: Some(PATIENCE), watch };
    let run = executor.run(request, cancel)?;
    if run.ending.is_success() {
        let answer = run.stdout.lines().last().unwrap_or_default();
        return serde_json::from_str(answer).context("cannot read the description of the Vulkan device");
    }
    match run.stderr.rsplit_once("error: ") {
        Some((_, error)) if run.ending.signal().is_none() => bail!("{}", error.trim_end()),
        _ => bail!(
            "the search for a Vulkan device {}; see whether `vulkaninfo` works. It printed:\n{}",
            run.ending,
            excerpt(&run.stderr)
        ),
    }
}

impl Subject for Driver {
    /// `spirv-shrink --run {} --vulkan` with the user's options.
    fn command(&self, data: &DataChoice) -> Result<UserCommand> {
        let mut words: Vec<OsString> =
            vec![own_program()?.into(), "--run".into(), INPUT_MARK.into(), "--vulkan".into()];
        for number in 2..self.further_modules + 2 {
            words.extend(["--with".into(), format!("{{{number}}}").into()]);
        }
        if let Some(name) = &self.choice.name {
            words.push(format!("--device={name}").into());
        }
        if self.choice.build_only {
            words.push("--build-only".into());
        }
        words.extend(data.words()?);
        Ok(UserCommand::Words(words))
    }

    /// Our own program is no part of it, or every upgrade would void the stored verdicts.
    fn identity(&self) -> String {
        let work = if self.choice.build_only { "building" } else { "running" };
        format!("{work} on {} ({})", self.device.name, self.device.driver)
    }

    fn observe(&self, case: &TestCase, conditions: Conditions) -> Result<Observation> {
        let watch = Watch { output: true, ..conditions.watch };
        let mut run = Conditions { watch, ..conditions }.run(&self.command(conditions.data)?, case)?;
        // Our own frames and the loader's are the same for every crash of a driver.
        if let Some(stack) = &mut run.stack {
            stack.frames.retain(|frame| !frame.is_in_program && !VULKAN_LOADER.is_match(&frame.file));
        }
        Ok(Observation { case: case.clone(), not_tried: why_it_was_not_tried(&run), product: Product::Results, run })
    }

    fn device(&self) -> Option<&DeviceDescription> {
        Some(&self.device)
    }

    fn executes_shaders(&self) -> bool {
        !self.choice.build_only
    }

    fn patience(&self) -> Option<Duration> {
        Some(PATIENCE)
    }
}

/// Not all that goes wrong in a run is the driver's failure.
fn why_it_was_not_tried(run: &Run) -> Option<String> {
    // Our own error comes after whatever the driver has printed.
    let labelled = run.stderr.lines().rev().find_map(|line| line.strip_prefix("error: "));
    let error = labelled.or_else(|| run.stderr.lines().last()).unwrap_or_default();
    let names_a_call = VULKAN_CALL.is_match(error) && !SETUP_CALL.is_match(error);
    match run.ending {
        Ending::Exited(status) if status == i32::from(CANNOT_RUN_STATUS) => {
            Some(format!("cannot run this module on the device: {error}"))
        }
        Ending::Exited(status) if status == i32::from(ERROR_STATUS) && !names_a_call => {
            Some(format!("did not get as far as the driver: {error}"))
        }
        Ending::Exited(PANIC_STATUS) => {
            Some("panicked, which is a bug in spirv-shrink and not in the driver".to_owned())
        }
        _ => None,
    }
}
