//! A triage of wrong results. Their runs all look alike, so each input is reduced, and the results are grouped.

use anyhow::Result;

use super::cause::Cause;
use super::first_round::{FolderModule, Group};
use super::progress::{Triage, TriageInput};
use super::summary::FailureGroup;
use crate::cancel::Cancelled;
use crate::engine::Stop;
use crate::output::Destination;
use crate::subject::OptimizerPass;
use crate::workflow::findings::Findings;

pub fn reduce_each(triage: &mut Triage, groups: &[Group]) -> Result<()> {
    let count: usize = groups.iter().map(|group| group.modules.len()).sum();
    let modules = triage.summary.modules;
    triage
        .session
        .observer
        .tell(&format!("Modules run: {modules}. Wrong results: {count}. Each is reduced to find its cause."));
    for group in groups {
        let description = triage.describe(group);
        let mut left_over = Vec::new();
        for module in &group.modules {
            match reduce_one(triage, group, module, &description) {
                Ok(()) => {}
                Err(error) if error.is::<Cancelled>() => {
                    left_over.push(module.clone());
                    continue;
                }
                Err(error) => {
                    let number = triage.add_failure();
                    let failure = triage.failure(number);
                    (failure.signature, failure.description) = (group.signature.clone(), description.clone());
                    triage.add_inputs(number, std::slice::from_ref(module));
                    triage.note_error(number, Err(error));
                }
            }
            triage.write_summaries()?;
        }
        keep_left_over(triage, &left_over, &description)?;
    }
    triage.session.observer.tell(&format!("\n{}", triage.summary.counts()));
    Ok(())
}

pub fn set_cause(failure: &mut FailureGroup, cause: Cause, description: &str) {
    (failure.signature, failure.description) = (cause.signature(), format!("{description}{}", cause.description()));
    failure.cause = Some(cause);
}

fn reduce_one(triage: &mut Triage, group: &Group, module: &FolderModule, description: &str) -> Result<()> {
    let input = triage.read(module)?;
    if let Some(number) = find(triage, |failure| failure.reductions.contains(&input.reduction)) {
        triage.add_inputs(number, std::slice::from_ref(module));
        return Ok(());
    }
    triage.session.clock.searching().check()?;
    triage.session.observer.tell(&format!("\nReducing {:?}.", module.path));
    let findings = triage.reduce(&input.source, Destination::nowhere())?;

    // Only a finished result is down to the code that goes wrong.
    let cause = (findings.stop == Stop::Finished)
        .then(|| Cause::new(&group.signature, guilty_passes(&findings), findings.result.first_module()));
    let has_it =
        |failure: &FailureGroup| failure.cause.as_ref().zip(cause.as_ref()).is_some_and(|(a, b)| a.is_same_as(b));
    let (known, begun) = (find(triage, has_it), begun_from(triage, &input));
    if let (Some(_), Some(begun)) = (known, begun) {
        withdraw(triage, begun)?;
    }
    let number = known.or(begun).unwrap_or_else(|| triage.add_failure());
    match cause {
        _ if known.is_some() => triage.session.observer.tell(&format!("Its cause is that of failure {number}.")),
        Some(cause) => set_cause(triage.failure(number), cause, description),
        None => set_unknown_cause(triage.failure(number), &input, description),
    }
    triage.add_inputs(number, std::slice::from_ref(module));
    let done = triage.offer(number, findings, Some(&input));
    triage.note_error(number, done);
    Ok(())
}

/// Their names without values, since a value may be a name of the input or a path.
fn guilty_passes(findings: &Findings) -> Option<String> {
    let name = |pass: &OptimizerPass| Some(pass.first()?.to_string_lossy().split('=').next()?.to_owned());
    let names: Vec<String> = findings.experiment.guilty.as_ref()?.passes.iter().filter_map(name).collect();
    (!names.is_empty()).then(|| names.join(" "))
}

/// The modules that there was no time for share one folder, with the smallest of them.
fn keep_left_over(triage: &mut Triage, modules: &[FolderModule], description: &str) -> Result<()> {
    let Some(Ok(input)) = modules.first().map(|smallest| triage.read(smallest)) else { return Ok(()) };
    let number = begun_from(triage, &input).unwrap_or_else(|| triage.add_failure());
    set_unknown_cause(triage.failure(number), &input, description);
    triage.add_inputs(number, modules);
    let done = triage.keep_unreduced(number, &input);
    triage.note_error(number, done);
    triage.write_summaries()
}

fn set_unknown_cause(failure: &mut FailureGroup, input: &TriageInput, description: &str) {
    failure.signature = input.origin.hash.clone();
    failure.description = format!("{description}, and the cause is not known until a reduction has finished");
}

/// The failure that holds an unfinished reduction of this very module.
fn begun_from(triage: &Triage, input: &TriageInput) -> Option<usize> {
    find(triage, |failure| !failure.is_finished && failure.cause.is_none() && failure.signature == input.origin.hash)
}

/// Removes an unfinished result whose input has turned out to show a known failure.
fn withdraw(triage: &mut Triage, number: usize) -> Result<()> {
    let folder = triage.folder.result(number);
    if folder.0.list_path().exists() && folder.edited_file().is_none() {
        folder.0.clear()?;
    }
    if folder.result_bytes().is_none() {
        triage.summary.failures.retain(|failure| failure.number != number);
    }
    Ok(())
}

fn find(triage: &Triage, is_wanted: impl Fn(&FailureGroup) -> bool) -> Option<usize> {
    triage.summary.failures.iter().find(|failure| is_wanted(failure)).map(|failure| failure.number)
}
