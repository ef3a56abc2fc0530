//! Finds out what a bundle needs by running it, so that it holds no more of the user's than that.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::bundle;
use super::content::BundleContent;
use super::layout::{OWN_REPRO, REPRO};
use super::packing::{Concession, Packing};
use crate::output::real_path;
use crate::process::{Executor, Request, UserCommand, Watch};
use crate::subject::Dependencies;
use crate::workflow::Findings;

/// What `repro.sh` may need for its own work, beyond the command's time.
const SCRIPT_TIME: Duration = Duration::from_secs(10);

pub struct Trial<'a> {
    pub content: &'a BundleContent<'a>,
    pub executor: &'a Executor,
    /// Where the bundle will be. Nothing in there is packed.
    pub destination: &'a Path,
}

pub struct Tried {
    pub packing: Packing,
    /// The script did not show the failure, whatever we added.
    pub is_broken: bool,
}

impl Trial<'_> {
    /// The packing with the fewest concessions that shows the failure, or else the one with none.
    pub fn run(&self) -> Result<Tried> {
        let strict = self.packing(&[])?;
        if self.shows_failure(&strict)? {
            return Ok(Tried { packing: strict, is_broken: false });
        }
        let mut concessions = self.all_concessions(&strict)?;
        let mut packing = self.packing(&concessions)?;
        let mut is_shown = packing != strict && self.shows_failure(&packing)?;
        let mut size = concessions.len();
        while is_shown && size > 1 {
            size = size.div_ceil(2);
            let mut start = 0;
            while is_shown && start < concessions.len() {
                let rest = concessions.get(start + size..).unwrap_or_default();
                let fewer = [&concessions[..start], rest].concat();
                let smaller = self.packing(&fewer)?;
                if smaller == packing || (smaller != strict && self.shows_failure(&smaller)?) {
                    (concessions, packing) = (fewer, smaller);
                } else {
                    start += size;
                }
                is_shown = !self.is_cancelled();
            }
        }
        // After a signal nothing is run, so no file is shown to be needed, and the script is not called broken.
        Ok(Tried { packing: if is_shown { packing } else { strict }, is_broken: !is_shown && !self.is_cancelled() })
    }

    /// The files that the script mentions or that `strict` held back, and then each of them without its masks.
    fn all_concessions(&self, strict: &Packing) -> Result<Vec<Concession>> {
        let (findings, ours) = (self.content.findings, [real_path(self.destination)?]);
        let mut files = Vec::new();
        for command in findings.good_command.iter().chain([&findings.command]) {
            files.extend(Dependencies::find(&command.words(), self.content.folder(), &ours).files());
        }
        files.extend(strict.held_back.iter().cloned());
        files.sort();
        files.dedup();
        let mut concessions: Vec<Concession> = files.into_iter().map(Concession::Included).collect();
        concessions.extend(self.packing(&concessions)?.masked_sources().map(Concession::Unmasked));
        // What makes no difference would only cost time.
        let packed = self.packing(&concessions)?;
        let sources: HashSet<&Path> = packed.files.values().map(PathBuf::as_path).collect();
        concessions.retain(|concession| sources.contains(concession.source()));
        Ok(concessions)
    }

    fn packing(&self, concessions: &[Concession]) -> Result<Packing> {
        Packing::new(self.content, concessions, &real_path(self.destination)?)
    }

    fn shows_failure(&self, packing: &Packing) -> Result<bool> {
        if self.is_cancelled() {
            return Ok(false);
        }
        let draft = bundle::draft(self.content, packing)?;
        Ok(reproduces(draft.path(), self.content.findings, self.executor))
    }

    fn is_cancelled(&self) -> bool {
        self.content.findings.cancel_running.is_cancelled()
    }
}

/// Runs the bundle's script as a maintainer would.
fn reproduces(bundle: &Path, findings: &Findings, executor: &Executor) -> bool {
    let shell = (OWN_REPRO == REPRO).then(|| "sh".into());
    let command = UserCommand::Words(shell.into_iter().chain([bundle.join(OWN_REPRO).into()]).collect());
    let timeout = Some(findings.timeout.saturating_add(SCRIPT_TIME).saturating_mul(findings.tries));
    let request = Request { command: &command, files: &[], timeout, watch: Watch::default() };
    executor.run(request, &findings.cancel_running).is_ok_and(|run| run.ending.is_success())
}
