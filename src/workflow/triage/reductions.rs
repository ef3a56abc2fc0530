//! Reduces the failures of a triage, and decides which result each folder keeps.

use std::collections::BTreeSet;

use anyhow::Result;

use super::earlier::source_of_result;
use super::first_round::{FolderModule, Group};
use super::folder::TriageFolder;
use super::naming::Naming;
use super::one_module::read_case;
use super::result_folder::{RESULT, ResultFolder};
use super::summary::{FailureGroup, ReducedInput, TriageSummary};
use crate::cancel::Cancelled;
use crate::engine::Stop;
use crate::input::TestCase;
use crate::output::{Destination, InTheWay, Output, OwnedFolder};
use crate::process::digest;
use crate::workflow::config::Source;
use crate::workflow::findings::Findings;
use crate::workflow::reduce::reduce_into;
use crate::workflow::session::Session;

const HASH_DIGITS: usize = 16;

/// Takes the results of a triage as they come.
pub trait TriageReceiver {
    /// The words that the program was started with. With other words, a module may give another result.
    fn command_line(&self) -> &[u8];

    fn wants_bundles(&self) -> bool;

    /// Called for each reduction, whether its result is kept or not.
    fn reduced(&mut self, findings: &Findings);

    /// Replaces what is ours in `folder` with the result and its bundle. Tells whether private text had to stay.
    fn write_bundle(&mut self, findings: &Findings, folder: &OwnedFolder) -> Result<bool>;

    /// The result is in its folder.
    fn kept(&mut self, findings: &Findings) -> Result<()>;

    /// The text of `summary.md`.
    fn markdown(&self, summary: &TriageSummary) -> String;
}

pub struct Reductions<'a> {
    pub session: &'a Session<'a>,
    pub folder: &'a TriageFolder,
    pub summary: TriageSummary,
    pub naming: Naming<'a>,
    receiver: &'a mut dyn TriageReceiver,
    /// The failures that have got a result from this triage, or an error.
    served: BTreeSet<usize>,
}

/// A module of the folder, ready to be reduced.
pub struct TriageInput {
    pub source: Source,
    pub case: TestCase,
    pub origin: ReducedInput,
    /// Stands for this module under this command line.
    pub reduction: String,
}

impl<'a> Reductions<'a> {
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

    /// Reduces `module` for the failure `number`, unless that has been done, or could change nothing.
    pub fn reduce_input(&mut self, number: usize, module: &FolderModule) {
        let done = self.read(module).and_then(|input| {
            if !self.has_time() {
                return self.keep_unreduced(number, &input);
            }
            let (observer, path) = (self.session.observer, &module.path);
            if self.failure(number).reductions.contains(&input.reduction) {
                observer.tell(&format!("\nFailure {number}: {path:?} has been reduced before."));
            } else if self.is_unedited(number) {
                let remark =
                    if self.failure(number).is_new && self.summary.has_history() { ", which is new" } else { "" };
                observer.tell(&format!("\nFailure {number}{remark}: reducing {path:?}."));
                self.reduce_for(number, &input.source, Some(&input))?;
            }
            Ok(())
        });
        self.note_error(number, done);
    }

    /// Finishes the results that no input has improved on, and gives a bundle to those that lack one. An anonymous
    /// result is left alone: only from its input would we know what to hide.
    pub fn go_on_from_results(&mut self) -> Result<()> {
        let is_due = |failure: &&FailureGroup| {
            let lacks_bundle = self.receiver.wants_bundles() && !self.folder.result(failure.number).has_bundle();
            let is_fit =
                failure.output.is_some() && !failure.has_short_command && !self.session.config.steering.anonymize;
            is_fit && !self.served.contains(&failure.number) && (lacks_bundle || !failure.is_finished)
        };
        let due: Vec<usize> = self.summary.failures.iter().filter(is_due).map(|failure| failure.number).collect();
        for number in due {
            if self.has_time() && self.folder.result(number).edited_file().is_none() {
                self.session.observer.tell(&format!("\nFailure {number}: going on from its earlier result."));
                let done = self.reduce_for(number, &source_of_result(self.session, self.folder, number), None);
                self.note_error(number, done);
                self.write_summaries()?;
            }
        }
        Ok(())
    }

    /// A failure that there was no time for still gets a module, but not in an anonymous folder.
    pub fn keep_unreduced(&mut self, number: usize, input: &TriageInput) -> Result<()> {
        let folder = self.folder.result(number);
        if folder.result_bytes().is_none() && folder.edited_file().is_none() && !self.session.config.steering.anonymize
        {
            folder.store(&input.case.files(&self.session.reader().cancel)?[0].content)?;
            self.failure(number).reduced_from = Some(input.origin.clone());
        }
        Ok(())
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

    pub fn reduce(&mut self, source: &Source, destination: Destination) -> Result<Findings<'a>> {
        let findings = reduce_into(self.session, source, Output::as_tested(vec![destination]))?;
        self.receiver.reduced(&findings);
        Ok(findings)
    }

    /// A first result is saved as it shrinks. An anonymous one is not, since it starts as the input.
    fn reduce_for(&mut self, number: usize, source: &Source, input: Option<&TriageInput>) -> Result<()> {
        let folder = self.folder.result(number);
        let is_first = folder.result_bytes().is_none() && !self.session.config.steering.anonymize;
        let findings = self
            .reduce(source, if is_first { Destination::within(&folder.0, RESULT) } else { Destination::nowhere() })?;
        self.offer(number, findings, input)
    }

    /// Makes `findings` the result of the failure `number` if they are better than the one that it has.
    pub fn offer(&mut self, number: usize, mut findings: Findings, input: Option<&TriageInput>) -> Result<()> {
        let folder = self.folder.result(number);
        let module = findings.result.files(&findings.cancel_writing)?.remove(0).content.into_owned();
        let (is_finished, has_text_left) = (findings.stop == Stop::Finished, !findings.leftover_text.is_empty());
        // A signal leaves no exit status to say that the folder is not fit for sharing.
        if has_text_left {
            self.session.clock.interrupt.check()?;
        }
        let (old, failure) = (std::fs::read(folder.result()).ok(), self.failure(number));
        let is_better = old.as_ref().is_none_or(|old| match (failure.is_finished, is_finished) {
            (true, false) => false,
            _ if has_text_left != failure.has_text_in_result => failure.has_text_in_result,
            (true, true) => module.len() < old.len(),
            (false, _) => module.len() <= old.len(),
        });
        // The same module may come with another command or other files.
        let gains_bundle =
            old.as_ref() == Some(&module) && self.receiver.wants_bundles() && (is_finished || !folder.has_bundle());

        if !is_better && !gains_bundle {
            let (ours, theirs) = (module.len(), old.map_or(0, |old| old.len()));
            self.session
                .observer
                .tell(&format!("That gives {ours} bytes, so failure {number} keeps its result of {theirs}."));
        } else if self.is_unedited(number) {
            let stored = self.store(&folder, &findings, &module);
            if std::fs::read(folder.result()).is_ok_and(|now| now == module) {
                self.served.insert(number);
                let failure = self.failure(number);
                failure.is_finished = is_finished || (failure.is_finished && !is_better);
                failure.has_text_left = has_text_left || stored.as_ref().is_ok_and(|is_left| *is_left);
                failure.has_text_in_result = has_text_left;
                failure.has_short_command = findings.config.shortens_command;
                failure.reduced_from = input.map(|input| input.origin.clone()).or(failure.reduced_from.take());
                findings.output.destinations[0].name = folder.result();
                self.receiver.kept(&findings)?;
            }
            stored?;
        }
        // The user may mend the script that made text stay, and then run the same line.
        let failure = self.failure(number);
        let is_done = is_finished && !failure.has_text_left;
        failure.reductions.extend(input.filter(|_| is_done).map(|input| input.reduction.clone()));
        Ok(())
    }

    /// A folder that had a bundle gets one again. Tells whether private text had to stay in that.
    fn store(&mut self, folder: &ResultFolder, findings: &Findings, module: &[u8]) -> Result<bool> {
        let wants_bundle = self.receiver.wants_bundles() || folder.has_bundle();
        if let Some(aside) = folder.move_unlisted_aside()? {
            self.session.observer.tell(&format!("note: the earlier result is kept in {}", aside.display()));
        }
        // The result is worth having even if its bundle cannot be written.
        if !wants_bundle || folder.result_bytes().is_none() {
            folder.store(module)?;
        }
        if wants_bundle { self.receiver.write_bundle(findings, &folder.0) } else { Ok(false) }
    }

    fn is_unedited(&self, number: usize) -> bool {
        let edited = self.folder.result(number).edited_file();
        if let Some(file) = &edited {
            self.session
                .observer
                .tell(&format!("\nFailure {number} stays as it is, since {} has been edited.", file.display()));
        }
        edited.is_none()
    }
}
