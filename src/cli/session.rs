//! One reduction, from the flags to the exit code.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};

use super::args::Args;
use super::console::Console;
use super::findings::{Findings, Validity};
use super::interrupt::Interrupt;
use super::output::{Destination, Output};
use super::progress::Meter;
use super::{EXIT_ERROR, EXIT_TEXT_LEFT, first_run, preflight, share, stats, summary};
use crate::cancel::Cancel;
use crate::engine::{self, Progress};
use crate::oracle::command_oracle::{CommandOracle, Keeper};
use crate::oracle::fingerprint::Dependencies;
use crate::oracle::gate::Gate;
use crate::oracle::state::State;
use crate::oracle::tester::Tester;
use crate::process::{Run, UserFolder};

/// Of each stream of the first run, the engine searches this much for ids.
const FAILURE_OUTPUT_CHARS: usize = 8 << 10;

pub fn reduce(args: &Args, console: &Console) -> Result<u8> {
    let started = Instant::now();
    let deadline = args.steering.time_limit.map(|limit| started + limit);
    let (input_path, output_path) = args.input.as_deref().zip(args.output.as_deref()).context("no input or output")?;

    let here = std::env::current_dir().context("cannot find the current folder; change to one that exists")?;
    let folder = UserFolder::new(here, &args.running.copy)?;
    let (command, optimizer) = preflight::command(args, &folder, console)?;
    let mut output = Output::check(output_path, input_path, args.sharing.anonymize)?;
    let stats_file = preflight::stats_file(args, input_path, &output)?;
    let bundle = share::destination(args)?;
    let keeper =
        args.about_the_run.temp_file_prefix.clone().map(|prefix| Keeper::new(prefix, input_path)).transpose()?;
    let work_dir = preflight::folder(&args.running.work_dir.clone().unwrap_or_else(std::env::temp_dir), "--work-dir")?;
    let validator = preflight::validator(args, &work_dir)?;
    // Before we listen for signals, so that Ctrl-C ends a wait for standard input.
    let input = preflight::read_input(input_path, validator.as_ref(), console)?;

    let interrupt = Interrupt::listen()?;
    let gate = preflight::gate(args, validator.as_ref(), &input.module, &interrupt, console)?;
    let checks = preflight::checks(args, validator.as_ref(), gate.as_ref())?;
    let mut settings = preflight::settings(args, gate.as_ref())?;
    engine::check(&input.module, &settings)?;
    let state_dir = args.running.state.as_deref().map(|path| preflight::folder(path, "--state")).transpose()?;
    let our_files =
        [Some(&output.destination), stats_file.as_ref()].into_iter().flatten().filter_map(Destination::file);
    let ours: Vec<PathBuf> = our_files.map(Path::to_owned).chain(state_dir.clone()).chain([work_dir.clone()]).collect();
    let state_plan = state_dir.map(|dir| (dir, Dependencies::find(&command, &folder, &ours)));
    let executor = preflight::executor(args, folder, work_dir, &ours, console)?;

    let (mut tester, first_run) = first_run::learn(args, &executor, command, &checks, &input, &interrupt, console)?;
    output.save(&input.module, input.order, false, console)?;
    let mut forwarded = None;
    if let Some(optimizer) = &optimizer {
        let module =
            first_run::find_pass(optimizer, &mut tester, gate.as_ref(), &input.module, deadline, &interrupt, console)?;
        output.save(&module, input.order, false, console)?;
        engine::check(&module, &settings)?;
        forwarded = Some(module);
    }
    let start = forwarded.as_deref().unwrap_or(&input.module);

    let state = state_plan.map(|(dir, files)| open_state(args, &dir, &files, &tester, start, console)).transpose()?;
    let oracle = CommandOracle { tester: &tester, gate: gate.as_ref(), state, keeper, interrupt: &interrupt.cancel };
    settings.failure_output = failure_output(&first_run, &tester, gate.as_ref());
    settings.time_limit = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let mut meter = Meter::new(console, &executor, started, start.len());
    let reduced = engine::run(start, &settings, &oracle, &interrupt.cancel, &mut |progress| {
        if let Progress::Improved { module, .. } = progress {
            output.save(module, input.order, false, console)?;
        }
        meter.report(progress);
        Ok(())
    });
    let reduced = reduced.inspect_err(|_| tell_where_the_best_is(&output, console))?;
    output
        .save(&reduced.module, input.order, true, console)
        .inspect_err(|_| tell_where_the_best_is(&output, console))?;

    console.show_live("running the command on the result".to_owned());
    let last_run = tester.trial(&reduced.module, &interrupt.cancel)?;
    let mut findings = Findings {
        input_path,
        input: &input.module,
        result: &reduced.module,
        order: input.order,
        command: &tester.invocation.command,
        folder: executor.folder(),
        failure: &tester.failure,
        timeout: tester.invocation.timeout,
        memory_limit: args.running.memory_limit,
        retries: args.running.retries,
        last_run,
        validity: validity(gate.as_ref(), &reduced.module)?,
        anonymized: settings.anonymize,
        leftover_text: if settings.anonymize {
            engine::leftover_text(&input.module, &reduced.module)
        } else {
            Vec::new()
        },
        runs: executor.starts(),
        elapsed: started.elapsed(),
    };
    console.end_live_line();
    summary::tell(&findings, reduced.stop, &output, console);
    if optimizer.is_some() {
        summary::print_short_command(&findings, &output, console)?;
    }
    if let Some(bundle) = &bundle {
        share::write_bundle(bundle, args, &findings, &executor, &interrupt.cancel, console)?;
        findings.runs = executor.starts();
    }
    if let Some(file) = &stats_file {
        file.write(stats::to_json(&findings, &reduced).as_bytes(), true)?;
    }
    match interrupt.received() {
        Some(interrupted) => Err(interrupted.into()),
        None if output.holder() != output_path => Ok(EXIT_ERROR),
        None if !findings.leftover_text.is_empty() => Ok(EXIT_TEXT_LEFT),
        None => Ok(0),
    }
}

fn open_state(
    args: &Args,
    folder: &Path,
    dependencies: &Dependencies,
    tester: &Tester,
    input: &[u8],
    console: &Console,
) -> Result<State> {
    // Not the default timeout, which differs a little each time.
    let timeout = args.running.timeout.map_or(0, |timeout| timeout.as_millis());
    let limits = format!("{timeout} {}", args.running.memory_limit.unwrap_or(0));
    let state = State::open(folder, &dependencies.fingerprint(tester, input, &limits))?;
    if state.is_outdated {
        console.tell("note: the input, the command or a file that it uses has changed, so no stored verdict is used");
    } else if state.stored_verdicts() > 0 {
        console.tell(format_args!("Resuming with {} stored verdicts.", state.stored_verdicts()));
    }
    Ok(state)
}

/// All that was said about the failure. Of an invalid input, that includes the validator's error.
fn failure_output(first_run: &Run, tester: &Tester, gate: Option<&Gate>) -> String {
    let learnt = tester.failure.symptoms.iter().flat_map(|symptom| symptom.lines());
    let input_error = gate.iter().flat_map(|gate| gate.input_error.iter().flatten());
    let texts = first_run.streams().into_iter().chain(learnt.chain(input_error).map(|line| line.text.as_str()));
    texts.flat_map(|text| text.chars().take(FAILURE_OUTPUT_CHARS).chain(['\n'])).collect()
}

fn validity<'a>(gate: Option<&'a Gate>, result: &[u8]) -> Result<Option<Validity<'a>>> {
    let Some(gate) = gate else { return Ok(None) };
    let answer = gate.validator.check(result, &Cancel::new())?;
    Ok(answer.map(|result| Validity { validator: &gate.validator, input_is_valid: gate.input_error.is_none(), result }))
}

fn tell_where_the_best_is(output: &Output, console: &Console) {
    if output.destination.file().is_some() {
        console.tell(format_args!("The best module that could be saved is in {}.", output.holder().display()));
    }
}
