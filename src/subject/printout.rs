//! What `--run` prints and exits with, and reading that back from a run on a driver.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::data::{Binding, Outputs, Subgroups};

/// Raised when a field changes its meaning or goes; new fields may come without that.
const FORMAT_VERSION: u32 = 1;

pub const ERROR_STATUS: u8 = 1;
/// The device or the evaluator lacks something that the module needs.
pub const CANNOT_RUN_STATUS: u8 = 5;
/// The exit status of any Rust program that panicked.
pub const PANIC_STATUS: i32 = 101;

type Words = Vec<Option<u32>>;

#[derive(Serialize, Deserialize)]
struct Printout {
    version: u32,
    device: String,
    buffers: BTreeMap<String, Words>,
    outputs: BTreeMap<u32, Words>,
    #[serde(default)]
    images: BTreeMap<String, Words>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    subgroups: Option<Subgroups>,
}

/// One line, with its end.
pub fn to_json(device: &str, outputs: Outputs) -> String {
    let by_name =
        |all: BTreeMap<Binding, Words>| all.into_iter().map(|(key, words)| (key.to_string(), words)).collect();
    let Outputs { buffers, outputs, images, subgroups } = outputs;
    let (version, device) = (FORMAT_VERSION, device.to_owned());
    let printout = Printout { version, device, buffers: by_name(buffers), outputs, images: by_name(images), subgroups };
    serde_json::to_string(&printout).expect("plain numbers and names") + "\n"
}

/// A driver may print too, but ours is the last line.
pub fn parse(stdout: &str) -> Option<Outputs> {
    let line = stdout.lines().last()?;
    let Printout { buffers, outputs, images, subgroups, .. } =
        serde_json::from_str(&line[line.find(r#"{"version""#)?..]).ok()?;
    let by_binding = |all: BTreeMap<String, Words>| {
        all.into_iter().map(|(key, words)| Some((key.parse().ok()?, words))).collect::<Option<_>>()
    };
    Some(Outputs { buffers: by_binding(buffers)?, outputs, images: by_binding(images)?, subgroups })
}
