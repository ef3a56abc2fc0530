//! The JSON of `--stats`.

use serde::Serialize;

use crate::workflow::{Findings, Workbench};

/// Raised when a field changes its meaning or goes; new fields may come without that.
const FORMAT_VERSION: u32 = 1;

/// The sums over all reductions of the command line.
#[derive(Default, Serialize)]
pub struct Stats {
    version: u32,
    input_bytes: usize,
    output_bytes: usize,
    runs: u64,
    invalid_candidates: u64,
    seconds: f64,
    steps: u64,
    timeouts: u64,
    other_failures: usize,
    passes: Vec<PassRow>,
}

#[derive(Default, Serialize)]
struct PassRow {
    name: &'static str,
    runs: u64,
    successes: u64,
    bytes_saved: u64,
    invalid: u64,
    expected_valid: u64,
    unexpectedly_invalid: u64,
}

impl Stats {
    pub fn add(&mut self, findings: &Findings) {
        self.input_bytes += findings.input.bytes();
        self.output_bytes += findings.result.bytes();
        self.steps += findings.steps;
        self.timeouts += findings.timeouts;
        self.other_failures += findings.other_failures;
        for pass in &findings.passes {
            let place = self.passes.iter().position(|row| row.name == pass.name).unwrap_or_else(|| {
                self.passes.push(PassRow { name: pass.name, ..PassRow::default() });
                self.passes.len() - 1
            });
            let row = &mut self.passes[place];
            row.runs += pass.runs;
            row.successes += pass.successes;
            row.bytes_saved += pass.bytes_saved;
            row.invalid += pass.invalid;
            row.expected_valid += pass.expected_valid;
            row.unexpectedly_invalid += pass.unexpectedly_invalid;
            self.invalid_candidates += pass.invalid;
        }
    }

    pub fn into_json(self, bench: &Workbench) -> String {
        let (runs, seconds) = (bench.executor.starts(), bench.clock.elapsed().as_secs_f64());
        let stats = Self { version: FORMAT_VERSION, runs, seconds, ..self };
        serde_json::to_string_pretty(&stats).expect("plain numbers and names") + "\n"
    }
}
