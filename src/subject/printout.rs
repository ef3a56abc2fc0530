//! What `--run` prints and exits with, and reading that back from a run on a driver.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::data::Outputs;

/// Raised when a field changes its meaning or goes; new fields may come without that.
const FORMAT_VERSION: u32 = 1;

pub const ERROR_STATUS: u8 = 1;
/// The device or the evaluator lacks something that the module needs.
pub const CANNOT_RUN_STATUS: u8 = 5;
/// The exit status of any Rust program that panicked.
pub const PANIC_STATUS: i32 = 101;

#[derive(Serialize, Deserialize)]
struct Printout {
    version: u32,
    device: String,
    buffers: BTreeMap<String, Vec<Option<u32>>>,
    outputs: BTreeMap<u32, Vec<Option<u32>>>,
}

/// One line, with its end.
pub fn to_json(device: &str, outputs: Outputs) -> String {
    let buffers = outputs.buffers.into_iter().map(|(binding, words)| (binding.to_string(), words)).collect();
    let printout = Printout { version: FORMAT_VERSION, device: device.to_owned(), buffers, outputs: outputs.outputs };
    serde_json::to_string(&printout).expect("plain numbers and names") + "\n"
}

/// A driver may print too, but ours is the last line.
pub fn parse(stdout: &str) -> Option<Outputs> {
    let line = stdout.lines().last()?;
    let printout: Printout = serde_json::from_str(&line[line.find(r#"{"version""#)?..]).ok()?;
    let mut buffers = BTreeMap::new();
    for (binding, words) in printout.buffers {
        buffers.insert(binding.parse().ok()?, words);
    }
    Some(Outputs { buffers, outputs: printout.outputs })
}
