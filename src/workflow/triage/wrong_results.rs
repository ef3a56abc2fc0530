//! A triage of wrong results. Their runs all look alike, so each input is reduced, and the results are grouped.

use anyhow::Result;

use super::cause::Cause;
use super::first_round::{FolderModule, Group};
use super::reductions::{Reductions, TriageInput};
use super::summary::FailureGroup;
use crate::cancel::Cancelled;
use crate::engine::Stop;
use crate::output::Destination;
use crate::subject::OptimizerPass;
use crate::workflow::findings::Findings;

pub fn reduce_each(work: &mut Reductions, groups: &[Group]) -> Result<()> {
    let count: usize = groups.iter().map(|group| group.modules.len()).sum();
    let modules = work.summary.modules;
    work.session
        .observer
        .tell(&format!("Modules run: {modules}. Wrong results: {count}. Each is reduced to find its cause."));
    for group in groups {
        let description = work.describe(group);
        let mut left_over = Vec::new();
        for module in &group.modules {
            match reduce_one(work, group, module, &description) {
                Ok(()) => {}
                Err(error) if error.is::<Cancelled>() => {
                    left_over.push(module.clone());
                    continue;
                }
                Err(error) => {
                    let number = work.add_failure();
                    let failure = work.failure(number);
                    (failure.signature, failure.description) = (group.signature.clone(), description.clone());
                    work.add_inputs(number, std::slice::from_ref(module));
                    work.note_error(number, Err(error));
                }
            }
            work.write_summaries()?;
        }
        keep_left_over(work, &left_over, &description)?;
    }
    work.session.observer.tell(&format!("\n{}", work.summary.counts()));
    Ok(())
}

pub fn set_cause(failure: &mut FailureGroup, cause: Cause, description: &str) {
    (failure.signature, failure.description) = (cause.signature(), format!("{description}{}", cause.description()));
    failure.cause = Some(cause);
}

fn reduce_one(work: &mut Reductions, group: &Group, module: &FolderModule, description: &str) -> Result<()> {
    let input = work.read(module)?;
    if let Some(number) = find(work, |failure| failure.reductions.contains(&input.reduction)) {
        work.add_inputs(number, std::slice::from_ref(module));
        return Ok(());
    }
    work.session.clock.searching().check()?;
    work.session.observer.tell(&format!("\nReducing {:?}.", module.path));
    let findings = work.reduce(&input.source, Destination::nowhere())?;

    // Only a finished result is down to the code that goes wrong.
    let cause = (findings.stop == Stop::Finished)
        .then(|| Cause::new(&group.signature, guilty_passes(&findings), findings.result.first_module()));
    let has_it =
        |failure: &FailureGroup| failure.cause.as_ref().zip(cause.as_ref()).is_some_and(|(a, b)| a.is_same_as(b));
    let (known, begun) = (find(work, has_it), begun_from(work, &input));
    if let (Some(_), Some(begun)) = (known, begun) {
        withdraw(work, begun)?;
    }
    let number = known.or(begun).unwrap_or_else(|| work.add_failure());
    match cause {
        _ if known.is_some() => work.session.observer.tell(&format!("Its cause is that of failure {number}.")),
        Some(cause) => set_cause(work.failure(number), cause, description),
        None => set_unknown_cause(work.failure(number), &input, description),
    }
    work.add_inputs(number, std::slice::from_ref(module));
    let done = work.offer(number, findings, Some(&input));
    work.note_error(number, done);
    Ok(())
}

/// Their names without values, since a value may be a name of the input or a path.
fn guilty_passes(findings: &Findings) -> Option<String> {
    let name = |pass: &OptimizerPass| Some(pass.first()?.to_string_lossy().split('=').next()?.to_owned());
    let names: Vec<String> = findings.experiment.guilty.as_ref()?.passes.iter().filter_map(name).collect();
    (!names.is_empty()).then(|| names.join(" "))
}

/// The modules that there was no time for share one folder, with the smallest of them.
fn keep_left_over(work: &mut Reductions, modules: &[FolderModule], description: &str) -> Result<()> {
    let Some(Ok(input)) = modules.first().map(|smallest| work.read(smallest)) else { return Ok(()) };
    let number = begun_from(work, &input).unwrap_or_else(|| work.add_failure());
    set_unknown_cause(work.failure(number), &input, description);
    work.add_inputs(number, modules);
    let done = work.keep_unreduced(number, &input);
    work.note_error(number, done);
    work.write_summaries()
}

fn set_unknown_cause(failure: &mut FailureGroup, input: &TriageInput, description: &str) {
    failure.signature = input.origin.hash.clone();
    failure.description = format!("{description}, and the cause is not known until a reduction has finished");
}

/// The failure that holds an unfinished reduction of this very module.
fn begun_from(work: &Reductions, input: &TriageInput) -> Option<usize> {
    find(work, |failure| !failure.is_finished && failure.cause.is_none() && failure.signature == input.origin.hash)
}

/// Removes an unfinished result whose input has turned out to show a known failure.
fn withdraw(work: &mut Reductions, number: usize) -> Result<()> {
    let folder = work.folder.result(number);
    if folder.0.list_path().exists() && folder.edited_file().is_none() {
        folder.0.clear()?;
    }
    if folder.result_bytes().is_none() {
        work.summary.failures.retain(|failure| failure.number != number);
    }
    Ok(())
}

fn find(work: &Reductions, is_wanted: impl Fn(&FailureGroup) -> bool) -> Option<usize> {
    work.summary.failures.iter().find(|failure| is_wanted(failure)).map(|failure| failure.number)
}
