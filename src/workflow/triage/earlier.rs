//! What the results of earlier triages show today, and which of today's groups each of them stands for.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::Result;

use super::cause::Cause;
use super::first_round::{FolderModule, Group};
use super::folder::TriageFolder;
use super::one_module::{FirstResult, ModuleRunner, read_case};
use super::summary::FailureGroup;
use super::workers::for_each;
use crate::cancel::Cancelled;
use crate::threads::lock;
use crate::workflow::baseline::Baseline;
use crate::workflow::config::Source;
use crate::workflow::reader::is_fault_of_module;
use crate::workflow::session::Session;

pub enum Today {
    Fails { signature: String, description: String },
    DoesNotFail,
    NoResult,
}

/// By the number of the failure.
pub struct EarlierResults(BTreeMap<usize, Today>);

pub fn source_of_result(session: &Session, folder: &TriageFolder, number: usize) -> Source {
    Source { path: folder.result(number).result(), module: None, ..session.config.source.clone() }
}

impl EarlierResults {
    /// Runs each result. No summary can be written until all have run, so being stopped is an error.
    pub fn run(
        session: &Session,
        runner: &ModuleRunner,
        folder: &TriageFolder,
        failures: &[FailureGroup],
    ) -> Result<Self> {
        if !failures.is_empty() {
            session.observer.step("running the earlier results");
        }
        let found = Mutex::new(BTreeMap::new());
        for_each(session, failures, |group, stop| {
            let today = match read_case(session, &source_of_result(session, folder, group.number)) {
                _ if folder.result(group.number).result_bytes().is_none() => Today::NoResult,
                Err(error) if !is_fault_of_module(&error) => return Err(error),
                Err(_) => Today::DoesNotFail,
                Ok(case) => match runner.run(&case)?.0 {
                    FirstResult::Fails { signature, description } => Today::Fails { signature, description },
                    FirstResult::TimedOut { .. } => stop.check().map(|()| Today::DoesNotFail)?,
                    FirstResult::Passes { .. } => Today::DoesNotFail,
                },
            };
            lock(&found).insert(group.number, today);
            Ok(())
        })?;
        let found = std::mem::take(&mut *lock(&found));
        if found.len() < failures.len() { Err(Cancelled.into()) } else { Ok(Self(found)) }
    }

    /// A result may fail only on the data of its input: `--set` finds no names in it, and it has no AmberScript around it.
    pub fn retry_with_data_of_inputs(
        &mut self,
        groups: &[Group],
        failures: &[FailureGroup],
        session: &Session,
        folder: &TriageFolder,
    ) -> Result<()> {
        for failure in failures.iter().filter(|_| session.experiment.depends_on_data()) {
            let signature = failure.cause.as_ref().map_or(failure.signature.as_str(), Cause::symptoms);
            let bytes = failure.reduced_from.as_ref().map(|input| input.bytes);
            let may_be_its_input = |module: &&FolderModule| Some(module.bytes) == bytes;
            // An unfinished wrong result has no signature that a group could have.
            let group = (groups.iter().find(|group| group.signature == signature))
                .or_else(|| groups.iter().find(|group| group.modules.iter().any(|it| may_be_its_input(&it))));
            let (Today::DoesNotFail, Some(group)) = (self.of(failure), group) else { continue };
            let input = group.modules.iter().find(may_be_its_input).unwrap_or(&group.modules[0]);
            if shows_failure_of(input, &source_of_result(session, folder, failure.number), session)? {
                let Group { signature, description, .. } = group;
                self.0.insert(
                    failure.number,
                    Today::Fails { signature: signature.clone(), description: description.clone() },
                );
            }
        }
        Ok(())
    }

    pub fn of(&self, failure: &FailureGroup) -> &Today {
        &self.0[&failure.number]
    }

    /// For each of `groups`, the number of the earlier failure that it is.
    pub fn numbers_for(
        &self,
        groups: &[Group],
        failures: &[FailureGroup],
        session: &Session,
        folder: &TriageFolder,
    ) -> Result<Vec<Option<usize>>> {
        let showing = |group: &Group| {
            let shows = |failure: &&FailureGroup| matches!(self.of(failure), Today::Fails { signature, .. } if *signature == group.signature);
            let best = failures.iter().filter(shows).min_by_key(|failure| failure.signature != group.signature);
            best.map(|failure| failure.number)
        };
        let mut numbers: Vec<Option<usize>> = groups.iter().map(showing).collect();
        for (index, group) in groups.iter().enumerate() {
            for failure in failures {
                let was_made_for_it =
                    [Some(&failure.signature), failure.former_signature.as_ref()].contains(&Some(&group.signature));
                if !was_made_for_it || numbers[index].is_some() || numbers.contains(&Some(failure.number)) {
                    continue;
                }
                let still_stands = match self.of(failure) {
                    Today::NoResult => true,
                    _ if failure.has_short_command && session.config.shortens_command => true,
                    Today::DoesNotFail => false,
                    Today::Fails { .. } => shows_failure_of(
                        &group.modules[0],
                        &source_of_result(session, folder, failure.number),
                        session,
                    )?,
                };
                numbers[index] = still_stands.then_some(failure.number);
            }
        }
        Ok(numbers)
    }
}

/// Asks as a reduction of `input` would. A result may print more than its input did, and so have another signature.
fn shows_failure_of(input: &FolderModule, result: &Source, session: &Session) -> Result<bool> {
    let baseline = match Baseline::learn(session, &input.source(&session.config.source)) {
        Err(error) if is_fault_of_module(&error) => return Ok(false),
        baseline => baseline?,
    };
    let tester = baseline.tester(session, baseline.experiment.clone());
    let Ok(case) = read_case(session, result) else { return Ok(false) };
    Ok(tester.verdict(&case, &baseline.wrap_up.running)?.is_interesting())
}
