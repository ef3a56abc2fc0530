//! A triage under way, and the summary that it keeps up to date.

use std::collections::BTreeSet;

use anyhow::Result;

use super::first_round::{FolderModule, Group};
use super::folder::TriageFolder;
use super::naming::Naming;
use super::one_module::read_case;
use super::receiver::TriageReceiver;
use super::result_folder::RESULT;
use super::summary::{FailureGroup, ReducedInput, TriageSummary};
use crate::cancel::Cancelled;
use crate::input::TestCase;
use crate::output::InTheWay;
use crate::process::digest;
use crate::workflow::config::Source;
use crate::workflow::session::Session;

const HASH_DIGITS: usize = 16;

pub struct Triage<'a> {
    pub session: &'a Session<'a>,
    pub folder: &'a TriageFolder,
    pub summary: TriageSummary,
    pub naming: Naming<'a>,
    pub receiver: &'a mut dyn TriageReceiver,
    /// The failures that have got a result from this triage, or an error.
    pub served: BTreeSet<usize>,
}

/// A module of the folder, ready to be reduced.
pub struct TriageInput {
    pub source: Source,
    pub case: TestCase,
    pub origin: ReducedInput,
    /// Stands for this module under this command line.
    pub reduction: String,
}

impl<'a> Triage<'a> {
    pub fn new(
        session: &'a Session<'a>,
        folder: &'a TriageFolder,
        summary: TriageSummary,
        receiver: &'a mut dyn TriageReceiver,
    ) -> Self {
        Self { session, folder, summary, naming: Naming::new(session), receiver, served: BTreeSet::new() }
    }

    /// Gives the number of a new failure.
    pub fn add_failure(&mut self) -> usize {
        let number = self.folder.number_after(self.summary.last_number);
        self.summary.last_number = number;
        self.summary.failures.push(FailureGroup { number, is_new: true, ..FailureGroup::default() });
        number
    }

    pub fn failure(&mut self, number: usize) -> &mut FailureGroup {
        self.summary.failures.iter_mut().find(|failure| failure.number == number).expect("a number that we gave")
    }

    pub fn add_inputs(&mut self, number: usize, modules: &[FolderModule]) {
        for module in modules {
            let name = self.naming.file(&module.path);
            let failure = self.failure(number);
            failure.earlier_inputs.remove(&name);
            failure.inputs.insert(name);
        }
    }

    pub fn describe(&self, group: &Group) -> String {
        self.naming.description(&group.description, &group.modules[0].source(&self.session.config.source))
    }

    /// Takes over what is on disk.
    pub fn note_result(&self, failure: &mut FailureGroup) {
        failure.output_bytes = self.folder.result(failure.number).result_bytes();
        failure.output = failure.output_bytes.map(|_| format!("{}/{RESULT}", failure.number));
        if failure.output.is_none() {
            (failure.is_finished, failure.has_text_left, failure.has_text_in_result) = (false, false, false);
            failure.reductions.clear();
        }
    }

    pub fn write_summaries(&mut self) -> Result<()> {
        let mut failures = std::mem::take(&mut self.summary.failures);
        failures.iter_mut().for_each(|failure| self.note_result(failure));
        self.summary.failures = failures;
        self.folder.write_summaries(&self.summary, &self.receiver.markdown(&self.summary), self.session.observer)
    }

    pub fn has_time(&self) -> bool {
        !self.session.clock.searching().is_cancelled()
    }

    pub fn read(&mut self, module: &FolderModule) -> Result<TriageInput> {
        let source = module.source(&self.session.config.source);
        let case = read_case(self.session, &source)?;
        let hash = digest(case.first_module())[..HASH_DIGITS].to_owned();
        let reduction = digest(&[hash.as_bytes(), self.receiver.command_line()].concat())[..HASH_DIGITS].to_owned();
        let origin = ReducedInput { input: self.naming.file(&module.path), bytes: module.bytes, hash };
        Ok(TriageInput { source, case, origin, reduction })
    }

    /// One reduction that fails does not stop the others.
    pub fn note_error(&mut self, number: usize, done: Result<()>) {
        let observer = self.session.observer;
        match done {
            Ok(()) => {}
            Err(error) if error.is::<Cancelled>() => {}
            Err(error) if error.is::<InTheWay>() => {
                observer.warn(&format!("failure {number} is not brought up to date: {error}"))
            }
            Err(error) => {
                observer.warn(&format!("failure {number} could not be reduced: {error:#}"));
                self.failure(number).error = Some(self.naming.error(&format!("{error:#}")));
                self.served.insert(number);
            }
        }
    }
}
