//! The steps of one reduction, in their order.

use std::sync::Arc;

use anyhow::Result;

use super::clock::unless_cancelled;
use super::config::{Source, Subject};
use super::course::Arrival;
use super::find_pass::{Culprit, PassSearch};
use super::findings::{Findings, LastRun, Validity};
use super::leg::{self, Leg, LegLimits};
use super::other_failures;
use super::output::{Comments, Edition, Output};
use super::start::Start;
use super::workbench::{Workbench, make_folder};
use crate::engine;
use crate::failure::{Evidence, Failure};
use crate::input::TestCase;
use crate::oracle::Reliability;
use crate::process::shell_line;

pub fn reduce<'a>(bench: &'a Workbench<'a>) -> Result<Findings<'a>> {
    let config = bench.config;
    reduce_into(bench, &config.source, Output::check(&config.output, &config.source, config.steering.anonymize)?)
}

pub(super) fn reduce_into<'a>(bench: &'a Workbench<'a>, source: &Source, mut output: Output) -> Result<Findings<'a>> {
    let (runs_before, time_before, observer) = (bench.executor.starts(), bench.clock.elapsed(), bench.observer);
    let others_folder = bench.config.other_failures.as_deref();
    let others_folder = others_folder.map(|folder| make_folder(folder, "--other-failures")).transpose()?;
    let start = Start::new(bench, source)?;

    let leg = shrink(&start, &mut output).inspect_err(|_| {
        if output.has_content() && output.holders()[0].file().is_some() {
            let holder = output.holders()[0].name.display();
            observer.tell(&format!("The best module that could be saved is in {holder}."));
        }
    })?;
    let Leg { tester, result, arrival: Arrival { shrunk, last_run, tries } } = leg;
    output.finish(observer)?;
    let others = tester.other_failures.all();
    if let Some(folder) = others_folder {
        unless_cancelled(other_failures::write(&folder, &others, source, &start.wrap_up.writing))?;
    }

    let is_the_engines = shrunk.case.modules() == result.modules();
    Ok(Findings {
        bench,
        source: source.clone(),
        comments: if is_the_engines { shrunk.comments } else { vec![Comments::new(); result.modules().len()] },
        validity: validity(&start, &result)?,
        leftover_text: start.leftover_text(&result),
        failure: failure_of_result(&start, &result, &last_run)?,
        result,
        output,
        timeout: start.timeout,
        tries,
        last_run,
        stop: shrunk.stop,
        steps: shrunk.steps,
        passes: shrunk.passes,
        timeouts: tester.timeouts(),
        other_failures: others.len(),
        runs: bench.executor.starts() - runs_before,
        elapsed: bench.clock.elapsed() - time_before,
        command: tester.invocation.command,
        input: start.input,
        cancel_running: start.wrap_up.running,
        cancel_writing: start.wrap_up.writing,
    })
}

fn shrink<'a>(start: &Start<'a>, output: &mut Output) -> Result<Leg<'a>> {
    let mut culprits = find_culprits(start, output)?;
    let last = culprits.pop().expect("the user's own command is one");
    let mut steps = start.bench.config.steering.step_limit;
    for culprit in &culprits {
        let leg = Leg::run(start, culprit, LegLimits { ceiling: start.input.bytes(), steps }, output)?;
        if leg.result.bytes() <= start.input.bytes() {
            return Ok(leg);
        }
        start.bench.observer.tell("The module is still larger than the input, so the leading passes are put back.");
        steps = steps.map(|limit| limit.saturating_sub(leg.arrival.shrunk.steps));
    }
    Leg::run(start, &last, LegLimits { ceiling: usize::MAX, steps }, output)
}

/// The command and the test case to reduce, and after `--find-pass` perhaps a second pair to fall back on.
fn find_culprits(start: &Start, output: &mut Output) -> Result<Vec<Culprit>> {
    let (bench, observer, input) = (start.bench, start.bench.observer, &start.input);
    let as_given = Culprit { command: start.command.clone(), passes: Vec::new(), case: input.clone() };
    let Subject::Optimizer { parts, .. } = &bench.config.subject else { return Ok(vec![as_given]) };
    // With a state, the output may hold an earlier result of this very reduction.
    if bench.state.is_none() {
        leg::write(start, output, &Edition::of(input))?;
    }
    observer.step("looking for the guilty pass");
    let cancel = &bench.clock.searching();
    let search = PassSearch {
        tester: &start.tester(start.command.clone()),
        reliability: Reliability::new(bench.config.running.retries),
        admits: &|module| start.gates[0].admits(input.first_module(), module, cancel),
        cancel,
    };
    let culprits = search.find(parts, input)?;
    let Some(culprit) = culprits.first() else {
        if !bench.clock.interrupt.is_cancelled() {
            observer.warn("no pass could be singled out, so the command stays as it is");
        }
        return Ok(vec![as_given]);
    };
    observer.tell(&match &culprit.passes[..] {
        [] => "The optimizer fails without any pass.".to_owned(),
        [pass] => format!("Guilty pass: {}", shell_line(pass)),
        passes => format!("Guilty passes: {}", shell_line(&passes.concat())),
    });
    engine::check(culprit.case.first_module(), &bench.config.steering)?;
    Ok(culprits)
}

/// The values of a wrong result change with the module, so they are learnt anew from the last run.
fn failure_of_result(start: &Start, result: &TestCase, last_run: &LastRun) -> Result<Failure> {
    if start.failure.is_wrong_result()
        && let LastRun::Showed(run) = last_run
    {
        let evidence = Evidence { case: result, run, cancel: &start.wrap_up.writing };
        if let Some(Ok(failure)) = unless_cancelled(Arc::new(start.failure.checks().clone()).learn(evidence))? {
            return Ok(failure);
        }
    }
    Ok(start.failure.clone())
}

fn validity(start: &Start, result: &TestCase) -> Result<Vec<Option<Validity>>> {
    let mut all = Vec::new();
    for (gates, module) in start.gates.iter().zip(result.modules()) {
        let mut validity = None;
        if let Some(gate) = &gates.validator
            && let Some(answer) = unless_cancelled(gate.answer(module, &start.wrap_up.writing))?
        {
            let input_is_valid = gate.input_error.is_none();
            validity = Some(Validity { validator: gate.validator.clone(), input_is_valid, answer });
        }
        all.push(validity);
    }
    Ok(all)
}
