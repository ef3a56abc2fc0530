//! The steps of a triage, in their order.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::cause::Cause;
use super::earlier::{EarlierResults, Today, source_of_result};
use super::first_round::{self, FolderListing, Group, Round};
use super::folder::TriageFolder;
use super::one_module::{ModuleRunner, read_case};
use super::progress::Triage;
use super::receiver::TriageReceiver;
use super::summary::{FailureGroup, TriageSummary, UnreadableFile};
use super::wrong_results;
use crate::process::excerpt;
use crate::workflow::session::Session;

/// The summaries on disk are brought up to date after each reduction, so that an interrupt keeps what is finished.
/// `earlier` is what the folder held when it was opened.
pub fn triage<'a>(
    session: &'a Session<'a>,
    folder: &'a TriageFolder,
    earlier: TriageSummary,
    receiver: &'a mut dyn TriageReceiver,
) -> Result<TriageSummary> {
    let (runner, listing) = (ModuleRunner::new(session), FolderListing::of(session));
    let mut today = EarlierResults::run(session, &runner, folder, &earlier.failures)?;
    let round = first_round::run(session, &runner, listing)?;
    today.retry_with_data_of_inputs(&round.groups, &earlier.failures, session, folder)?;
    let is_about_wrong_results = session.config.checks.wants_wrong_result();
    let numbers = match is_about_wrong_results {
        true => vec![None; round.groups.len()],
        false => today.numbers_for(&round.groups, &earlier.failures, session, folder)?,
    };
    // A round that was cut short knows less than the summaries do, unless it has found something new.
    if numbers.iter().all(Option::is_some) {
        session.clock.interrupt.check()?;
    }

    let mut triage = Triage::new(session, folder, earlier, receiver);
    sort_earlier(&mut triage, &today, &numbers, &round.groups)?;
    note_round(&mut triage, &round);
    if round.groups.is_empty() {
        session.observer.tell(&triage.summary.counts());
        if triage.summary.has_history() && round.modules > 0 && round.files_not_reached == 0 {
            triage.write_summaries()?;
        }
        bail!(why_nothing_fails(&round));
    }
    if is_about_wrong_results {
        wrong_results::reduce_each(&mut triage, &round.groups)?;
    } else {
        reduce_smallest(&mut triage, &round.groups, &numbers)?;
    }
    triage.go_on_from_results()?;
    Ok(triage.summary)
}

/// Moves the results that no longer fail to `earlier`, and forgets a failure that has neither a result nor an input.
fn sort_earlier(
    triage: &mut Triage,
    today: &EarlierResults,
    numbers: &[Option<usize>],
    groups: &[Group],
) -> Result<()> {
    let config = triage.session.config;
    for mut failure in std::mem::take(&mut triage.summary.failures) {
        triage.note_result(&mut failure);
        let has_same_symptoms = |cause: &Cause| groups.iter().any(|group| group.signature == cause.symptoms());
        let may_show_again = failure.cause.as_ref().is_some_and(has_same_symptoms);
        match today.of(&failure) {
            _ if numbers.contains(&Some(failure.number)) => {}
            Today::Fails { signature, description } => {
                note_what_it_shows(triage, &mut failure, signature, description)?
            }
            Today::NoResult if may_show_again => {}
            Today::NoResult => continue,
            Today::DoesNotFail if may_show_again && failure.has_short_command && config.shortens_command => {}
            Today::DoesNotFail => {
                triage.summary.earlier.push(failure);
                continue;
            }
        }
        triage.summary.failures.push(failure);
    }
    Ok(())
}

/// For a result that still fails, and that no group of today is known to belong to.
fn note_what_it_shows(triage: &Triage, failure: &mut FailureGroup, signature: &str, description: &str) -> Result<()> {
    let source = source_of_result(triage.session, triage.folder, failure.number);
    let description = || triage.naming.description(description, &source);
    if !triage.session.config.checks.wants_wrong_result() {
        if failure.signature != signature {
            let former = std::mem::replace(&mut failure.signature, signature.to_owned());
            failure.former_signature.get_or_insert(former);
            (failure.description, failure.reductions) = (description(), BTreeSet::new());
        }
    } else if failure.is_finished && failure.cause.as_ref().is_none_or(|cause| cause.symptoms() != signature) {
        let cause = Cause::new(signature, None, read_case(triage.session, &source)?.first_module());
        wrong_results::set_cause(failure, cause, &description());
    }
    Ok(())
}

fn note_round(triage: &mut Triage, round: &Round) {
    let (summary, naming, observer) = (&mut triage.summary, &mut triage.naming, triage.session.observer);
    for (path, error) in &round.unreadable {
        observer.warn(&format!("skipped: {}", error.replace(char::is_control, " ")));
        summary.unreadable.push(UnreadableFile { path: naming.file(path), error: naming.error(error) });
    }
    summary.timed_out = round.timed_out.iter().map(|path| naming.file(path)).collect();
    summary.timed_out.dedup();
    if !round.timed_out.is_empty() {
        let paths: Vec<String> = round.timed_out.iter().map(|path| format!("{path:?}")).collect();
        observer.tell(&format!(
            "Timed out; --timeout allows more, and --hang reduces a hang:\n{}",
            excerpt(&paths.join("\n"))
        ));
    }
    (summary.modules, summary.timeouts) = (round.modules, round.timed_out.len());
    (summary.files_without_module, summary.files_not_reached) = (round.files_without_module, round.files_not_reached);
    summary.not_judged = round.not_judged.clone();
}

/// `numbers` has the number of each group that an earlier triage has found.
fn reduce_smallest(triage: &mut Triage, groups: &[Group], numbers: &[Option<usize>]) -> Result<()> {
    let mut order = Vec::new();
    for (group, known) in groups.iter().zip(numbers) {
        let number = known.unwrap_or_else(|| triage.add_failure());
        let description = triage.describe(group);
        let failure = triage.failure(number);
        (failure.signature, failure.description) = (group.signature.clone(), description);
        failure.former_signature = None;
        triage.add_inputs(number, &group.modules);
        order.push((number, &group.modules[0]));
    }
    triage.session.observer.tell(&triage.summary.counts());
    triage.write_summaries()?;
    // The failures without a result come first, in case time runs short.
    order.sort_by_key(|(number, _)| triage.failure(*number).output.is_some());
    for (number, smallest) in order {
        triage.reduce_input(number, smallest);
        triage.write_summaries()?;
    }
    Ok(())
}

fn why_nothing_fails(round: &Round) -> String {
    match &round.first_pass {
        Some((path, lack)) => format!(
            "no module of the folder fails. On {path:?}, the command {lack}. Give that file as the input to see all of \
             the run"
        ),
        None if round.files_not_reached > 0 => {
            "the time ran out before any module was run; give a longer --time-limit".to_owned()
        }
        None => "nothing fails, since no module was run; give a folder that holds SPIR-V modules".to_owned(),
    }
}
