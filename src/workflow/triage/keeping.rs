//! Decides which result the folder of a failure keeps.

use anyhow::Result;

use super::progress::{Triage, TriageInput};
use super::result_folder::ResultFolder;
use crate::engine::Stop;
use crate::workflow::findings::Findings;

impl Triage<'_> {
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

    /// Tells the user if it is not.
    pub fn is_unedited(&self, number: usize) -> bool {
        let edited = self.folder.result(number).edited_file();
        if let Some(file) = &edited {
            self.session
                .observer
                .tell(&format!("\nFailure {number} stays as it is, since {} has been edited.", file.display()));
        }
        edited.is_none()
    }
}
