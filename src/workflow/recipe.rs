//! The ways to try an input: one, or one for each seed where the failure depends on generated data.

use std::sync::Arc;

use anyhow::Result;

use super::config::Subject;
use super::driver;
use super::workbench::Workbench;
use crate::data::DataOptions;
use crate::evaluate;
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
        None if depends_on_data => usable_seeds(bench, case),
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

/// On data that makes a shader endless or takes it out of bounds, a driver's crash or hang is the shader's own fault.
fn usable_seeds(bench: &Workbench, case: &TestCase) -> Vec<u64> {
    if !bench.runs_on_device() {
        return SEEDS.to_vec();
    }
    let danger = |seed: u64| {
        let data = DataOptions { seed, ..bench.config.data.options.clone() };
        evaluate::danger(case.first_module(), &data, &bench.clock.searching())
    };
    let dangers = SEEDS.map(danger);
    let safe: Vec<u64> =
        SEEDS.into_iter().zip(&dangers).filter(|(_, danger)| danger.is_none()).map(|(seed, _)| seed).collect();
    if let (true, Some(danger)) = (safe.is_empty(), &dangers[0]) {
        bench.observer.warn(&format!(
            "on all generated data, {danger}. The fault may be the shader's own; give it its real data with --buffer"
        ));
        return SEEDS.to_vec();
    }
    safe
}
