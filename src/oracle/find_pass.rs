//! Finds the fewest passes of `spirv-opt` that still fail, and the module as they get it.

use std::time::Instant;

use anyhow::Result;

use super::Validity;
use super::gate::Gate;
use super::optimizer::{Optimizer, Pass};
use super::tester::{Invocation, Tester};
use crate::cancel::Cancel;
use crate::process::{Run, UserCommand};

/// Passes that were seen to fail on a module.
pub struct Culprit {
    pub command: UserCommand,
    pub passes: Vec<Pass>,
    pub module: Vec<u8>,
}

/// Once cancelled or past the deadline, every question is answered with no, which leaves the best so far.
pub struct PassSearch<'a> {
    pub tester: &'a Tester<'a>,
    pub gate: Option<&'a Gate>,
    pub deadline: Option<Instant>,
    pub cancel: &'a Cancel,
}

impl PassSearch<'_> {
    /// Gives `None` if the failure does not show once the command is put together anew.
    pub fn find(&self, given: &Optimizer, input: &[u8]) -> Result<Option<Culprit>> {
        let mut optimizer = self.expand(given, input)?;
        // A recipe may run a pass in a way that no flag asks for.
        if !self.fails(&optimizer, &optimizer.passes, input)? {
            optimizer = given.clone();
            if !self.fails(&optimizer, &optimizer.passes, input)? {
                return Ok(None);
            }
        }
        let (mut passes, mut module) = (optimizer.passes.clone(), input.to_vec());
        self.drop_last_passes(&optimizer, &mut passes, &module)?;
        loop {
            self.run_forward(&optimizer, &mut passes, &mut module)?;
            if !self.drop_single_passes(&optimizer, &mut passes, &module)? {
                return Ok(Some(Culprit { command: optimizer.command(&passes), passes, module }));
            }
        }
    }

    /// Replaces `-O` and its like by the passes of this very optimizer, but for those that it has no flag for.
    fn expand(&self, given: &Optimizer, input: &[u8]) -> Result<Optimizer> {
        let Some(help) = self.run(given.help_command(), input)? else { return Ok(given.clone()) };
        let mut optimizer = given.expanded(&help.stdout);
        // Flags are read before the module, so none is needed to hear of an unknown one.
        while let Some(run) = self.run(optimizer.command(&optimizer.passes), &[])? {
            let count = optimizer.passes.len();
            optimizer.passes.retain(|pass| !run.stderr.contains(&format!("Unknown flag '{}'", pass[0].display())));
            if optimizer.passes.len() == count {
                break;
            }
        }
        Ok(optimizer)
    }

    /// Bisects for a prefix that fails and does not without its last pass.
    fn drop_last_passes(&self, optimizer: &Optimizer, passes: &mut Vec<Pass>, module: &[u8]) -> Result<()> {
        let mut sound = 0;
        while sound + 1 < passes.len() {
            let middle = sound.midpoint(passes.len());
            if self.fails(optimizer, &passes[..middle], module)? {
                passes.truncate(middle);
            } else {
                sound = middle;
            }
        }
        Ok(())
    }

    /// Applies as many leading passes to the module as it can. Not all but one: a pass may break the module
    /// for a later one, or leave it stale analyses that a new process would not have.
    fn run_forward(&self, optimizer: &Optimizer, passes: &mut Vec<Pass>, module: &mut Vec<u8>) -> Result<()> {
        for count in (1..passes.len()).rev() {
            let run = self.run(optimizer.command(&passes[..count]), module)?;
            let written = run.filter(|run| run.ending.is_success()).and_then(|run| run.written);
            let is_module = |bytes: &Vec<u8>| bytes.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes());
            let Some(forwarded) = written.filter(is_module) else { continue };
            if self.passes_gate(&forwarded)? && self.fails(optimizer, &passes[count..], &forwarded)? {
                passes.drain(..count);
                *module = forwarded;
                break;
            }
        }
        Ok(())
    }

    /// Tells whether any pass could go. The last may too: an optimizer can fail before its first pass.
    fn drop_single_passes(&self, optimizer: &Optimizer, passes: &mut Vec<Pass>, module: &[u8]) -> Result<bool> {
        let count = passes.len();
        for place in (0..count).rev() {
            let fewer = [&passes[..place], &passes[place + 1..]].concat();
            if self.fails(optimizer, &fewer, module)? {
                *passes = fewer;
            }
        }
        Ok(passes.len() < count)
    }

    fn passes_gate(&self, module: &[u8]) -> Result<bool> {
        let Some(gate) = self.gate else { return Ok(true) };
        Ok(matches!(gate.judge(module, self.cancel)?, Some(Validity::Valid | Validity::SameError)))
    }

    fn fails(&self, optimizer: &Optimizer, passes: &[Pass], module: &[u8]) -> Result<bool> {
        let Some(invocation) = self.invocation(optimizer.command(passes)) else { return Ok(false) };
        let tester = Tester { invocation, failure: self.tester.failure.clone() };
        Ok(tester.verdict(module, self.cancel)? == Some(true))
    }

    fn run(&self, command: UserCommand, module: &[u8]) -> Result<Option<Run>> {
        self.invocation(command).map_or(Ok(None), |invocation| invocation.run(module, true, self.cancel))
    }

    fn invocation(&self, command: UserCommand) -> Option<Invocation<'_>> {
        let has_time = self.deadline.is_none_or(|deadline| Instant::now() < deadline);
        has_time.then(|| Invocation { command, ..self.tester.invocation.clone() })
    }
}
