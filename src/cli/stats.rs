//! The JSON of `--stats`.

use serde::Serialize;

use super::findings::Findings;
use crate::engine::Reduced;

/// Raised when a field changes its meaning or goes; new fields may come without that.
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Stats {
    version: u32,
    input_bytes: usize,
    output_bytes: usize,
    runs: u64,
    invalid_candidates: u64,
    seconds: f64,
    steps: u64,
    passes: Vec<Pass>,
}

#[derive(Serialize)]
struct Pass {
    name: &'static str,
    runs: u64,
    successes: u64,
    bytes_saved: u64,
    invalid: u64,
    expected_valid: u64,
    unexpectedly_invalid: u64,
}

pub fn to_json(findings: &Findings, reduced: &Reduced) -> String {
    let passes = reduced.passes.iter().map(|pass| Pass {
        name: pass.name,
        runs: pass.runs,
        successes: pass.successes,
        bytes_saved: pass.bytes_saved,
        invalid: pass.invalid,
        expected_valid: pass.expected_valid,
        unexpectedly_invalid: pass.unexpectedly_invalid,
    });
    let stats = Stats {
        version: FORMAT_VERSION,
        input_bytes: findings.input.len(),
        output_bytes: findings.result.len(),
        runs: findings.runs,
        invalid_candidates: reduced.passes.iter().map(|pass| pass.invalid).sum(),
        seconds: findings.elapsed.as_secs_f64(),
        steps: reduced.steps,
        passes: passes.collect(),
    };
    serde_json::to_string_pretty(&stats).expect("plain numbers and names") + "\n"
}
