//! What a triage needs from its caller.

use anyhow::Result;

use super::summary::TriageSummary;
use crate::output::OwnedFolder;
use crate::workflow::findings::Findings;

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
