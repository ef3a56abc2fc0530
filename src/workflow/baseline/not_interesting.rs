//! The error for an input that does not show the failure, with all that helps to find out why.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::first_run::FirstRun;
use crate::cancel::Cancel;
use crate::failure::NoMatch;
use crate::failure::message::Printed;
use crate::input::TestCase;
use crate::process::why_it_cannot_start;
use crate::subject::Observation;
use crate::workflow::config::{Running, Source};

impl FirstRun {
    pub fn not_interesting(&self, no_match: &NoMatch, source: &Source, running: &Running) -> Result<anyhow::Error> {
        let (subject, Observation { case, run, .. }) = match self.experiment.good.as_ref().zip(self.of_good.as_ref()) {
            Some(good) => good,
            None => (&self.experiment.subject, &self.observation),
        };
        let command = subject.command(&self.experiment.data)?;
        let (paths, proviso) = paths_to_repeat(source, case);
        let paths: Vec<&Path> = paths.iter().map(PathBuf::as_path).collect();
        let mut message = format!(
            "the input is not interesting: the command {}{}\nTo repeat the run by hand{proviso}:\n    {}",
            no_match.0,
            Printed::by(run).excerpts(),
            command.typed_for(&paths, &scratch_name(paths[0])),
        );
        if let Some(flaw) = why_it_cannot_start(&command, &running.folder, Some(run.ending)) {
            message += &format!("\nThe likely cause: {flaw}");
        } else if running.has_sandbox && self.experiment.subject.device().is_none() {
            message +=
                "\nIf it is interesting by hand, try --no-sandbox, or --retries for a failure that comes and goes.";
        }
        Ok(anyhow!(message))
    }
}

/// The user's own files if the command got them unchanged, and otherwise made-up names with a word on them.
fn paths_to_repeat(source: &Source, case: &TestCase) -> (Vec<PathBuf>, &'static str) {
    let files = case.files(&Cancel::new()).unwrap_or_default();
    let (mut paths, mut proviso) = (Vec::new(), "");
    for (index, path) in source.paths().enumerate() {
        let given = files.get(index).map(|file| &*file.content);
        let is_as_given = path.is_file() && std::fs::read(path).ok().as_deref() == given;
        match std::path::absolute(path) {
            Ok(path) if is_as_given => paths.push(path),
            _ => {
                paths.push(if index == 0 { "input.spv".into() } else { format!("input.{}.spv", index + 1).into() });
                proviso = ", with the module as a binary in input.spv";
            }
        }
    }
    (paths, proviso)
}

/// What `{out}` becomes in a command that is shown for `module`: never that file itself.
pub fn scratch_name(module: &Path) -> PathBuf {
    Path::new(module.file_name().unwrap_or_default()).with_extension("out.spv")
}
