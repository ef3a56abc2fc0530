//! The start of a reduction: the input is read, run and validated, and its failure is learnt.

use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::choice::{Offer, SourceReader, last_interesting};
use super::clock::WrapUp;
use super::config::Source;
use super::first_run::{self, FirstRun};
use super::gates::{self, ModuleGates};
use super::threads::result_of;
use super::workbench::Workbench;
use crate::engine;
use crate::failure::Failure;
use crate::input::TestCase;
use crate::oracle::{Invocation, Opening, Tester, default_timeout};
use crate::process::{Run, UserCommand};

/// Of each stream of the first run, the engine searches this much for ids.
const FAILURE_OUTPUT_CHARS: usize = 8 << 10;

/// An input that has shown its failure.
pub struct Start<'a> {
    pub bench: &'a Workbench<'a>,
    pub input: TestCase,
    pub command: UserCommand,
    pub first_run: Run,
    pub failure: Failure,
    /// One for each module.
    pub gates: Vec<ModuleGates>,
    pub timeout: Duration,
    pub wrap_up: WrapUp,
}

impl<'a> Start<'a> {
    pub fn new(bench: &'a Workbench<'a>, source: &Source) -> Result<Self> {
        let (first, openings) = run_and_validate(bench, source)?;
        bench.clock.interrupt.check()?;
        let failure = match &first.lesson {
            Ok(failure) => failure.clone(),
            Err(lack) => return Err(first_run::not_interesting(bench, source, &first, lack)),
        };
        let FirstRun { case: input, command, run: first_run, .. } = first;
        let mut gates = Vec::new();
        for (index, opening) in openings.into_iter().enumerate() {
            gates.push(ModuleGates::new(bench, &input, index, opening, &failure)?);
        }
        tell_failure(bench, &failure);

        let usual = default_timeout(first_run.elapsed);
        let timeout = failure.checks().hang.or(bench.config.running.timeout).unwrap_or(usual);
        let (took, limit) = (first_run.elapsed.as_secs_f64(), timeout.as_secs_f64());
        bench.observer.detail(&format!("The first run took {took:.2} s; the timeout is {limit:.1} s."));
        Ok(Self { bench, input, command, first_run, failure, gates, timeout, wrap_up: bench.clock.wrap_up(usual) })
    }

    pub fn tester(&self, command: UserCommand) -> Tester<'a> {
        let invocation = Invocation { executor: &self.bench.executor, command, timeout: Some(self.timeout) };
        Tester::new(invocation, self.failure.clone(), self.bench.jobs)
    }

    /// All that was said about the failure. Of an invalid input, that includes the validator's error.
    pub fn failure_output(&self) -> String {
        let input_error = self.gates[0].validator.iter().flat_map(|gate| gate.input_error.iter().flatten());
        let lines = self.failure.lines().chain(input_error).map(|line| line.text.as_str());
        let texts = self.first_run.streams().into_iter().chain(lines);
        texts.flat_map(|text| text.chars().take(FAILURE_OUTPUT_CHARS).chain(['\n'])).collect()
    }

    /// Under `--anonymize`, the text of the input that `result` still holds.
    pub fn leftover_text(&self, result: &TestCase) -> Vec<String> {
        if !self.bench.config.steering.anonymize {
            return Vec::new();
        }
        let pairs = self.input.modules().iter().zip(result.modules());
        pairs.flat_map(|(input, result)| engine::leftover_text(input, result)).collect()
    }
}

/// Validating a large module takes as long as a run, so the two are done side by side.
fn run_and_validate(bench: &Workbench, source: &Source) -> Result<(FirstRun, Vec<Option<Opening>>)> {
    let reader = SourceReader::of(bench);
    let validating = reader.cancel.until(None);
    let case = match reader.offer(source)? {
        Offer::One(case) => case,
        Offer::Several { file, further } => {
            let first = last_interesting(bench, &reader, &file, &further)?;
            check_options(bench, &first.case)?;
            let openings = gates::validate(bench, &first.case, &validating)?;
            return Ok((first, openings));
        }
    };
    check_options(bench, &case)?;
    thread::scope(|scope| {
        let validation = scope.spawn(|| gates::validate(bench, &case, &validating));
        bench.observer.step("running the command on the input");
        let first = first_run::try_case(bench, &case, None);
        if !first.as_ref().is_ok_and(|first| first.lesson.is_ok()) {
            validating.cancel();
        }
        bench.observer.step("validating the input");
        let openings = result_of(validation);
        Ok((first?, openings?))
    })
}

/// Whether the options that name something in the input find it there.
fn check_options(bench: &Workbench, case: &TestCase) -> Result<()> {
    bench.config.data.check(case)?;
    for module in case.modules() {
        engine::check(module, &bench.config.steering)?;
    }
    Ok(())
}

fn tell_failure(bench: &Workbench, failure: &Failure) {
    if !failure.checks().is_script() {
        bench.observer.tell(&format!("Failure to keep: the command {}", failure.description()));
    }
    if bench.runs_on_device() || failure.is_wrong_result() {
        bench.observer.tell(&format!("The data comes from seed {}.", failure.checks().data.seed));
    }
    for warning in failure.warnings() {
        bench.observer.warn(&warning);
    }
}
