//! The steps of one reduction, in their order.

use anyhow::Result;

use super::attempt::{Attempt, Outcome};
use super::baseline::Baseline;
use super::clock::unless_cancelled;
use super::config::{Config, Source};
use super::confirm::{Confirmed, LastRun};
use super::find_pass::{GuiltyPasses, PassSearch};
use super::findings::{Findings, Validity};
use super::other_failures::OtherFailures;
use super::privacy::names_around;
use super::session::Session;
use crate::engine;
use crate::experiment::Experiment;
use crate::failure::Failure;
use crate::input::TestCase;
use crate::oracle::Reliability;
use crate::output::{Output, OutputForm, OutputVersion};
use crate::process::shell_line;
use crate::subject::Optimizer;

pub fn reduce<'a>(session: &'a Session<'a>) -> Result<Findings<'a>> {
    let Config { source, output: name, steering, .. } = session.config;
    let form = if source.is_whole_file { OutputForm::AsTested } else { OutputForm::for_name(name) };
    let output = Output::check(name, form, 1 + source.further.len(), &session.read_files, steering.anonymize)?;
    reduce_into(session, source, output)
}

pub(super) fn reduce_into<'a>(session: &'a Session<'a>, source: &Source, mut output: Output) -> Result<Findings<'a>> {
    let (runs_before, time_before, observer) = (session.executor.starts(), session.clock.elapsed(), session.observer);
    let others_folder = OtherFailures::check(session)?;
    let baseline = Baseline::learn(session, source)?;

    let outcome = search(session, &baseline, &mut output).inspect_err(|_| {
        if output.has_content() && output.holders()[0].file().is_some() {
            let holder = output.holders()[0].name.display();
            observer.tell(&format!("The best module that could be saved is in {holder}."));
        }
    })?;
    let Outcome { experiment, timeouts, others, result, explained, confirmed: Confirmed { reduced, last_run, tries } } =
        outcome;
    output.finish(observer)?;
    baseline.check_blame(session, &result)?;
    if let Some(folder) = others_folder {
        unless_cancelled(folder.write(&others, session, source, &baseline))?;
    }
    let around =
        unless_cancelled(names_around(session.config, source, &baseline.input, &result, &baseline.wrap_up.writing))?;

    Ok(Findings {
        config: session.config,
        source: source.clone(),
        comments: explained.comments,
        source_lead: explained.source_lead,
        validity: validity(&baseline, &result)?,
        leftover_text: [baseline.leftover_text(&result), around.unwrap_or_default()].concat(),
        failure: failure_of_result(&baseline, &last_run)?,
        result,
        output,
        timeout: baseline.timeout,
        tries,
        last_run,
        stop: reduced.stop,
        steps: reduced.steps,
        passes: reduced.passes,
        timeouts,
        other_failures: others.len(),
        runs: session.executor.starts() - runs_before,
        elapsed: session.clock.elapsed() - time_before,
        command: experiment.command()?,
        good_command: experiment.good.as_ref().map(|good| good.command(&experiment.data)).transpose()?,
        experiment,
        input: baseline.input,
        cancel_running: baseline.wrap_up.running,
        cancel_writing: baseline.wrap_up.writing,
    })
}

/// After `--find-pass` the first attempt may start from a larger module than the input, with a second to fall back on.
fn search(session: &Session, baseline: &Baseline, output: &mut Output) -> Result<Outcome> {
    let mut attempt = Attempt::as_given(session, baseline);
    let Some(optimizer) = &session.config.optimizer else { return attempt.run(output) };
    // With a state, the output may hold an earlier result of this very reduction.
    if session.state.is_none() {
        attempt.write(output, &OutputVersion::of(&baseline.input))?;
    }
    let mut found = find_passes(session, baseline, optimizer)?.into_iter().peekable();
    if !session.config.shortens_command {
        attempt.experiment.guilty = found.next().map(|guilty| guilty.optimizer);
        return attempt.run(output);
    }
    while let Some(GuiltyPasses { optimizer, case }) = found.next() {
        let ceiling = if found.peek().is_some() { baseline.input.bytes() } else { usize::MAX };
        let experiment = Experiment { guilty: Some(optimizer.clone()), ..baseline.experiment.with_subject(optimizer) };
        attempt = Attempt { experiment, start: case, ceiling, ..attempt };
        let outcome = attempt.run(output)?;
        if outcome.result.bytes() <= ceiling {
            return Ok(outcome);
        }
        session.observer.tell("The module is still larger than the input, so the leading passes are put back.");
        attempt.step_limit = attempt.step_limit.map(|limit| limit.saturating_sub(outcome.confirmed.reduced.steps));
    }
    attempt.run(output)
}

fn find_passes(session: &Session, baseline: &Baseline, optimizer: &Optimizer) -> Result<Vec<GuiltyPasses>> {
    let (observer, input, cancel) = (session.observer, &baseline.input, &session.clock.searching());
    observer.step("looking for the guilty pass");
    let search = PassSearch {
        tester: &baseline.tester(session, baseline.experiment.clone()),
        reliability: Reliability::new(session.config.running.limits.retries),
        admits: &|module| baseline.gates[0].admits(input.first_module(), module, cancel),
        may_run_passes_ahead: session.config.shortens_command,
        cancel,
    };
    let found = search.find(optimizer, input)?;
    let Some(guilty) = found.first() else {
        if session.config.shortens_command && !session.clock.interrupt.is_cancelled() {
            observer.warn("no pass could be singled out, so the command stays as it is");
        }
        return Ok(found);
    };
    observer.tell(&match &guilty.optimizer.passes[..] {
        [] => "The optimizer fails without any pass.".to_owned(),
        [pass] => format!("Guilty pass: {}", shell_line(pass)),
        passes => format!("Guilty passes: {}", shell_line(&passes.concat())),
    });
    engine::check(guilty.case.first_module(), &baseline.experiment.rules.steering)?;
    Ok(found)
}

/// The values of a wrong result change with the module, so they are learnt anew from the last run.
fn failure_of_result(baseline: &Baseline, last_run: &LastRun) -> Result<Failure> {
    if baseline.failure.is_wrong_result()
        && let LastRun::Showed(run) = last_run
    {
        let evidence = baseline.experiment.evidence(run, &baseline.wrap_up.writing);
        if let Some(Ok(failure)) = unless_cancelled(baseline.experiment.checks.learn(evidence))? {
            return Ok(failure);
        }
    }
    Ok(baseline.failure.clone())
}

fn validity(baseline: &Baseline, result: &TestCase) -> Result<Vec<Option<Validity>>> {
    let mut all = Vec::new();
    for (gates, module) in baseline.gates.iter().zip(result.modules()) {
        let mut validity = None;
        if let Some(gate) = &gates.validator
            && let Some(answer) = unless_cancelled(gate.answer(module, &baseline.wrap_up.writing))?
        {
            let input_is_valid = gate.input_error.is_none();
            validity = Some(Validity { validator: gate.validator.clone(), input_is_valid, answer });
        }
        all.push(validity);
    }
    Ok(all)
}
