//! Decides which reductions a triage makes, and makes them.

use anyhow::Result;

use super::earlier::source_of_result;
use super::first_round::FolderModule;
use super::progress::{Triage, TriageInput};
use super::result_folder::RESULT;
use super::summary::FailureGroup;
use crate::output::{Destination, Output};
use crate::workflow::config::Source;
use crate::workflow::findings::Findings;
use crate::workflow::reduce::reduce_into;

impl<'a> Triage<'a> {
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
}
