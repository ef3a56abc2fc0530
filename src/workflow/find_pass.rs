//! Finds the fewest passes of `spirv-opt` that still fail, and the module as they get it.

use anyhow::Result;

use super::clock::unless_cancelled;
use super::explain::has_lines;
use crate::cancel::Cancel;
use crate::engine::Verdict;
use crate::input::TestCase;
use crate::oracle::{Reliability, Tester};
use crate::process::{Run, UserCommand};
use crate::subject::{Optimizer, OptimizerPass};

/// The passes that take source lines out of a module.
const STRIPPING: [&str; 3] = ["--strip-debug", "--strip-nonsemantic", "--strip-reflect"];

/// Passes that were seen to fail on a test case.
pub struct GuiltyPasses {
    pub optimizer: Optimizer,
    pub case: TestCase,
}

/// Once cancelled, every question is answered with no, which leaves the best so far.
pub struct PassSearch<'a> {
    pub tester: &'a Tester<'a>,
    pub reliability: Reliability,
    /// Whether a module that the optimizer wrote passes every gate.
    pub admits: &'a dyn Fn(&[u8]) -> Result<bool>,
    /// Whether leading passes may be applied to the module once and for all.
    pub may_run_passes_ahead: bool,
    pub cancel: &'a Cancel,
}

impl PassSearch<'_> {
    /// The fewest passes that fail, on the module as they get it. If that is larger than the input, the passes that
    /// fail on the input itself follow. There are none if the failure does not show once the command is put together
    /// anew.
    pub fn find(&self, given: &Optimizer, input: &TestCase) -> Result<Vec<GuiltyPasses>> {
        let mut optimizer = self.expand(given, input)?;
        // A recipe may run a pass in a way that no flag asks for.
        if !self.fails(&optimizer, &optimizer.passes, input)? {
            optimizer = given.clone();
            if !self.fails(&optimizer, &optimizer.passes, input)? {
                return Ok(Vec::new());
            }
        }
        let guilty =
            |passes: Vec<OptimizerPass>, case| GuiltyPasses { optimizer: optimizer.with_passes(&passes), case };
        let mut on_input = optimizer.passes.clone();
        self.drop_last_passes(&optimizer, &mut on_input, input)?;
        let (mut passes, mut case) = (on_input.clone(), input.clone());
        loop {
            if self.may_run_passes_ahead {
                self.run_forward(&optimizer, &mut passes, &mut case)?;
            }
            if !self.drop_single_passes(&optimizer, &mut passes, &case)? {
                break;
            }
        }
        // The reduction takes its start for granted, so a false yes must not get that far.
        if !self.fails(&optimizer, &passes, &case)? && !self.cancel.is_cancelled() {
            return Ok(Vec::new());
        }
        let has_grown = case.bytes() > input.bytes();
        let mut found = vec![guilty(passes, case)];
        if has_grown {
            found.push(guilty(on_input, input.clone()));
        }
        Ok(found)
    }

    /// Replaces `-O` and its like by the passes of this very optimizer, but for those that it has no flag for.
    fn expand(&self, given: &Optimizer, input: &TestCase) -> Result<Optimizer> {
        let Some(help) = self.run(given.help_command(), input)? else { return Ok(given.clone()) };
        let mut optimizer = given.expanded(&help.stdout);
        // Flags are read before the module, so none is needed to hear of an unknown one.
        while let Some(run) = self.run(optimizer.command_line(), &input.with_module(0, &[]))? {
            let count = optimizer.passes.len();
            optimizer.passes.retain(|pass| !run.stderr.contains(&format!("Unknown flag '{}'", pass[0].display())));
            if optimizer.passes.len() == count {
                break;
            }
        }
        Ok(optimizer)
    }

    /// Bisects for a prefix that fails and does not without its last pass.
    fn drop_last_passes(&self, optimizer: &Optimizer, passes: &mut Vec<OptimizerPass>, case: &TestCase) -> Result<()> {
        let mut sound = 0;
        while sound + 1 < passes.len() {
            let middle = sound.midpoint(passes.len());
            if self.fails(optimizer, &passes[..middle], case)? {
                passes.truncate(middle);
            } else {
                sound = middle;
            }
        }
        Ok(())
    }

    /// Applies as many leading passes to the module as it can. Not all but one: a pass may break the module
    /// for a later one, or leave it stale analyses that a new process would not have.
    fn run_forward(&self, optimizer: &Optimizer, passes: &mut Vec<OptimizerPass>, case: &mut TestCase) -> Result<()> {
        let strips = |pass: &OptimizerPass| STRIPPING.iter().any(|flag| pass[0] == *flag);
        let has_lines_to_lose = passes.iter().any(strips) && has_lines(case.first_module());
        for count in (1..passes.len()).rev() {
            let (leading, rest) = passes.split_at(count);
            let mut choices = vec![leading.to_vec()];
            // The module keeps its source lines unless the failure needs them gone.
            if has_lines_to_lose && leading.iter().any(strips) {
                choices.insert(0, leading.iter().filter(|pass| !strips(pass)).cloned().collect());
            }
            for leading in choices {
                if let Some(forwarded) = self.after_passes(optimizer, &leading, case)?
                    && self.fails(optimizer, rest, &forwarded)?
                {
                    passes.drain(..count);
                    *case = forwarded;
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// What `passes` make of the module, if they succeed and the gates admit it.
    fn after_passes(
        &self,
        optimizer: &Optimizer,
        passes: &[OptimizerPass],
        case: &TestCase,
    ) -> Result<Option<TestCase>> {
        let run = self.run(optimizer.with_passes(passes).command_line(), case)?;
        let written = run.filter(|run| run.ending.is_success()).and_then(|run| run.written);
        let is_module = |bytes: &Vec<u8>| bytes.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes());
        let Some(forwarded) = written.filter(is_module) else { return Ok(None) };
        let is_admitted = unless_cancelled((self.admits)(&forwarded))? == Some(true);
        Ok(is_admitted.then(|| case.with_module(0, &forwarded)))
    }

    /// Tells whether any pass could go. The last may too: an optimizer can fail before its first pass.
    fn drop_single_passes(
        &self,
        optimizer: &Optimizer,
        passes: &mut Vec<OptimizerPass>,
        case: &TestCase,
    ) -> Result<bool> {
        let count = passes.len();
        for place in (0..count).rev() {
            let fewer = [&passes[..place], &passes[place + 1..]].concat();
            if self.fails(optimizer, &fewer, case)? {
                *passes = fewer;
            }
        }
        Ok(passes.len() < count)
    }

    fn fails(&self, optimizer: &Optimizer, passes: &[OptimizerPass], case: &TestCase) -> Result<bool> {
        let tester = self.tester.for_subject(optimizer.with_passes(passes));
        let verdict = unless_cancelled(self.reliability.verdict(|| tester.verdict(case, self.cancel)))?;
        Ok(verdict.is_some_and(Verdict::is_interesting))
    }

    fn run(&self, command: UserCommand, case: &TestCase) -> Result<Option<Run>> {
        unless_cancelled(self.tester.for_subject(command).run_unjudged(case, self.cancel))
    }
}
