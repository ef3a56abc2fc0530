//! The ways to try an input: one, or one for each seed where the failure depends on generated data.

use std::sync::Arc;

use anyhow::Result;

use super::config::Subject;
use super::driver;
use super::workbench::Workbench;
use crate::data::DataOptions;
use crate::failure::Checks;
use crate::input::TestCase;
use crate::process::UserCommand;

/// Zeros come first: they make the fewest false crashes, through indices and loop bounds, and the plainest report.
const SEEDS: [u64; 4] = [0, 1, 2, 3];

/// A command, and the checks that judge its runs.
pub struct Recipe {
    pub command: UserCommand,
    pub checks: Arc<Checks>,
}

/// In the order in which to try them. There is at least one.
pub fn recipes(bench: &Workbench, case: &TestCase) -> Result<Vec<Recipe>> {
    let config = bench.config;
    let depends_on_data = bench.runs_on_device() || config.checks.wrong_result;
    let seeds = match config.data.seed {
        Some(seed) => vec![seed],
        None if depends_on_data => SEEDS.to_vec(),
        None => vec![SEEDS[0]],
    };
    let recipe = |seed: u64| {
        let command = match &config.subject {
            Subject::Driver(device) => driver::command(device, &config.data, seed, case.modules().len() - 1)?,
            Subject::Command(command) | Subject::Optimizer { command, .. } => command.clone(),
        };
        let data = DataOptions { seed, ..config.data.options.clone() };
        Ok(Recipe { command, checks: Arc::new(Checks { data, ..bench.checks.clone() }) })
    };
    seeds.into_iter().map(recipe).collect()
}
