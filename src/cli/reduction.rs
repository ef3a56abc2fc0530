//! One reduction, from the first run to the exit code.

use std::time::Instant;

use anyhow::Result;

use super::findings::Findings;
use super::progress::Meter;
use super::session::Session;
use super::{EXIT_ERROR, EXIT_TEXT_LEFT, first_run, share, stats, summary};
use crate::engine::{self, Progress, Reduced, Settings};
use crate::oracle::command_oracle::CommandOracle;
use crate::oracle::gate::Gate;
use crate::oracle::state::State;
use crate::oracle::tester::Tester;
use crate::process::Run;

/// Of each stream of the first run, the engine searches this much for ids.
const FAILURE_OUTPUT_CHARS: usize = 8 << 10;

pub fn run(session: &Session) -> Result<u8> {
    let (mut tester, first_run) = first_run::learn(session)?;
    session.save(&session.input.module, false)?;
    let reduced = shrink(session, &mut tester, &first_run).inspect_err(|_| {
        if session.output.destination.file().is_some() {
            let holder = session.output.holder().display();
            session.console.tell(format_args!("The best module that could be saved is in {holder}."));
        }
    })?;
    finish(session, &tester, &reduced)
}

fn shrink(session: &Session, tester: &mut Tester, first_run: &Run) -> Result<Reduced> {
    let forwarded = session.optimizer.as_ref().map(|optimizer| first_run::find_pass(session, optimizer, tester));
    let forwarded = forwarded.transpose()?;
    if let Some(module) = &forwarded {
        session.save(module, false)?;
        engine::check(module, &session.settings)?;
    }
    let start = forwarded.as_deref().unwrap_or(&session.input.module);

    let (gate, interrupt) = (session.gate.as_ref(), &session.interrupt.cancel);
    let state = open_state(session, tester, start)?;
    let oracle = CommandOracle { tester, gate, state, keeper: session.keeper.as_ref(), interrupt };
    let settings = Settings {
        failure_output: failure_output(first_run, tester, gate),
        time_limit: session.deadline().map(|deadline| deadline.saturating_duration_since(Instant::now())),
        ..session.settings.clone()
    };
    let mut meter = Meter::new(session.console, &session.executor, session.started, start.len());
    let reduced = engine::run(start, &settings, &oracle, interrupt, &mut |progress| {
        if let Progress::Improved { module, .. } = progress {
            session.save(module, false)?;
        }
        meter.report(progress);
        Ok(())
    })?;
    session.save(&reduced.module, true)?;
    Ok(reduced)
}

fn finish(session: &Session, tester: &Tester, reduced: &Reduced) -> Result<u8> {
    let Session { console, output, executor, interrupt, .. } = session;
    console.show_live("running the command on the result".to_owned());
    let mut findings = Findings::gather(session, tester, &reduced.module)?;
    console.end_live_line();
    summary::tell(&findings, reduced.stop, output, console);
    if session.optimizer.is_some() {
        summary::print_short_command(&findings, output, console)?;
    }
    if let Some(bundle) = &session.bundle {
        share::write_bundle(bundle, session.args, &findings, executor, &interrupt.cancel, console)?;
        findings.runs = executor.starts();
    }
    if let Some(file) = &session.stats_file {
        file.write(stats::to_json(&findings, reduced).as_bytes(), true)?;
    }
    match interrupt.received() {
        Some(interrupted) => Err(interrupted.into()),
        None if output.holder() != output.destination.name => Ok(EXIT_ERROR),
        None if !findings.leftover_text.is_empty() => Ok(EXIT_TEXT_LEFT),
        None => Ok(0),
    }
}

fn open_state(session: &Session, tester: &Tester, input: &[u8]) -> Result<Option<State>> {
    let Session { args, console, state: Some((folder, dependencies)), .. } = session else { return Ok(None) };
    // Not the default timeout, which differs a little each time.
    let timeout = args.running.timeout.map_or(0, |timeout| timeout.as_millis());
    let limits = format!("{timeout} {}", args.running.memory_limit.unwrap_or(0));
    let state = State::open(folder, &dependencies.fingerprint(tester, input, &limits))?;
    if state.is_outdated {
        console.tell("note: the input, the command or a file that it uses has changed, so no stored verdict is used");
    } else if state.stored_verdicts() > 0 {
        console.tell(format_args!("Resuming with {} stored verdicts.", state.stored_verdicts()));
    }
    Ok(Some(state))
}

/// All that was said about the failure. Of an invalid input, that includes the validator's error.
fn failure_output(first_run: &Run, tester: &Tester, gate: Option<&Gate>) -> String {
    let learnt = tester.failure.symptoms.iter().flat_map(|symptom| symptom.lines());
    let input_error = gate.iter().flat_map(|gate| gate.input_error.iter().flatten());
    let texts = first_run.streams().into_iter().chain(learnt.chain(input_error).map(|line| line.text.as_str()));
    texts.flat_map(|text| text.chars().take(FAILURE_OUTPUT_CHARS).chain(['\n'])).collect()
}
