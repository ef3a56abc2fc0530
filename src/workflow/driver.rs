//! `--vulkan`: the command is this program again, so that a driver's crash or hang is a run's like any other.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::config::DataChoice;
use crate::cancel::Cancel;
use crate::process::{Executor, INPUT_MARK, Request, UserCommand, Watch, excerpt, own_program};
use crate::vulkan::{self, DeviceChoice, DeviceDescription};

/// The first argument of a child that describes a device. The number is the version of what it prints.
pub const DESCRIBE_DEVICE: &str = "__device-1";
/// A shader that loops for ever would otherwise keep the first run waiting without a word.
pub const DRIVER_PATIENCE: Duration = Duration::from_secs(120);

/// What the child of [`find_device`] prints.
pub fn describe_device(name: Option<String>) -> Result<String> {
    let found = vulkan::describe_device(&DeviceChoice { name, build_only: true })?;
    Ok(serde_json::to_string(&found)? + "\n")
}

/// Asks through a run, since under `--launcher` the device is on another machine, and since a driver may crash.
pub(super) fn find_device(executor: &Executor, choice: &DeviceChoice, cancel: &Cancel) -> Result<DeviceDescription> {
    let mut words = vec![own_program()?.into(), DESCRIBE_DEVICE.into()];
    words.extend(choice.name.iter().map(OsString::from));
    let watch = Watch { output: true, stack: false };
    let request = Request { command: &UserCommand::Words(words), files: &[], timeout: Some(DRIVER_PATIENCE), watch };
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

/// `spirv-shrink --run {} --vulkan` with the user's options.
pub(super) fn command(choice: &DeviceChoice, data: &DataChoice, seed: u64, further: usize) -> Result<UserCommand> {
    let mut words: Vec<OsString> = vec![own_program()?.into(), "--run".into(), INPUT_MARK.into(), "--vulkan".into()];
    for number in 2..further + 2 {
        words.extend(["--with".into(), format!("{{{number}}}").into()]);
    }
    if let Some(name) = &choice.name {
        words.push(format!("--device={name}").into());
    }
    if choice.build_only {
        words.push("--build-only".into());
    }
    words.extend(data_words(data, seed)?);
    Ok(UserCommand::Words(words))
}

/// The options that give a `--run` this data, wherever it is started.
pub(super) fn data_words(data: &DataChoice, seed: u64) -> Result<Vec<OsString>> {
    let mut words: Vec<OsString> = vec![format!("--seed={seed}").into()];
    let [x, y, z] = data.options.groups;
    if [x, y, z] != [1, 1, 1] {
        words.push(format!("--groups={x},{y},{z}").into());
    }
    if let Some(entry) = &data.options.entry {
        words.push(format!("--entry={entry}").into());
    }
    let general = words.len();
    for (id, value) in &data.options.specializations {
        words.push(format!("--spec={id}={value}").into());
    }
    for (binding, file) in &data.buffer_files {
        words.push(with_path(&format!("--buffer={binding}="), file)?);
    }
    if let Some(file) = &data.push_constants_file {
        words.push(with_path("--push-constants=", file)?);
    }
    // A candidate may have lost what these are for.
    if words.len() > general {
        words.push("--allow-unused-data".into());
    }
    Ok(words)
}

fn with_path(start: &str, file: &Path) -> Result<OsString> {
    let mut word = OsString::from(start);
    word.push(std::path::absolute(file)?);
    Ok(word)
}
