//! The JSON of `--stats`.

use serde::Serialize;

use crate::engine::PassStats;
use crate::workflow::{Findings, Session};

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
    passes: Vec<PassStats>,
}

impl Stats {
    pub fn add(&mut self, findings: &Findings) {
        self.input_bytes += findings.input.bytes();
        self.output_bytes += findings.result.bytes();
        self.steps += findings.steps;
        self.timeouts += findings.timeouts;
        self.other_failures += findings.other_failures;
        self.invalid_candidates += findings.passes.iter().map(|pass| pass.invalid).sum::<u64>();
        PassStats::add_up(&mut self.passes, &findings.passes);
    }

    pub fn into_json(self, session: &Session) -> String {
        let (runs, seconds) = (session.executor.starts(), session.clock.elapsed().as_secs_f64());
        let stats = Self { version: FORMAT_VERSION, runs, seconds, ..self };
        serde_json::to_string_pretty(&stats).expect("plain numbers and names") + "\n"
    }
}
