//! A folder of modules: each is run once, they are grouped by failure, and the smallest of each group is reduced.

mod first_round;
mod folder;
mod summary;

pub use summary::{FailureGroup, TriageSummary, UnreadableFile};

use std::path::Path;

use anyhow::{Result, bail};

use self::folder::TriageFolder;
use super::config::Source;
use super::findings::Findings;
use super::reduce::reduce_into;
use super::session::Session;
use crate::cancel::Cancelled;
use crate::engine::Stop;
use crate::output::Destination;

/// Takes the results of a triage as they come.
pub trait TriageReceiver {
    /// `folder` holds the result.
    fn reduced(&mut self, findings: &Findings, folder: &Path) -> Result<()>;

    /// The text of `summary.md`.
    fn markdown(&self, summary: &TriageSummary) -> String;
}

/// The summaries on disk are brought up to date after each reduction, so that an interrupt keeps what is finished.
pub fn triage<'a>(session: &'a Session<'a>, receiver: &mut dyn TriageReceiver) -> Result<TriageSummary> {
    let folder = TriageFolder::check(session.config)?;
    let mut summary = first_round::run(session)?;
    summary.tell(session.observer);
    if summary.failures.is_empty() {
        bail!(summary.why_nothing_fails());
    }
    folder.make_room_for(&summary)?;
    folder.write_summaries(&summary, &receiver.markdown(&summary))?;
    for index in 0..summary.failures.len() {
        let (count, group) = (summary.failures.len(), &mut summary.failures[index]);
        let source = group.smallest.source(&session.config.source);
        let result = folder.result_of(index)?;
        if session.clock.searching().is_cancelled() {
            if !result.exists() && !session.config.steering.anonymize {
                // The error that matters here is the signal or the time limit, so this one is dropped.
                let _ = copy_unreduced(session, &source, &result);
            }
        } else {
            session.observer.tell(&format!("\nFailure {} of {count}: reducing {:?}.", index + 1, group.smallest.path));
            folder.remove_bundle(index)?;
            match reduce_group(session, &source, &result, receiver) {
                Ok(stop) => group.is_finished = stop == Stop::Finished,
                Err(error) if error.is::<Cancelled>() => {}
                Err(error) => {
                    session.observer.warn(&format!("failure {} could not be reduced: {error:#}", index + 1));
                    group.error = Some(format!("{error:#}"));
                }
            }
        }
        group.note_result(index, &result);
        folder.write_summaries(&summary, &receiver.markdown(&summary))?;
    }
    Ok(summary)
}

fn reduce_group<'a>(
    session: &'a Session<'a>,
    source: &Source,
    result: &Path,
    receiver: &mut dyn TriageReceiver,
) -> Result<Stop> {
    let findings = reduce_into(session, source, session.config.check_output(result)?)?;
    receiver.reduced(&findings, result.parent().unwrap_or(result))?;
    Ok(findings.stop)
}

/// A failure that there was no time for still gets its smallest module.
fn copy_unreduced(session: &Session, source: &Source, result: &Path) -> Result<()> {
    let reader = session.reader();
    let input = reader.module(&reader.open(&source.path)?, source.module.map_or(0, |number| number.get() - 1))?;
    Destination::check(result, "-o", &session.config.read_files())?.write(&input.order.apply(&input.module), true)
}
