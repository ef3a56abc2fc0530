//! All that a stored verdict depends on.

use std::time::Duration;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::engine::Settings;
use crate::experiment::{Experiment, Facts};
use crate::failure::Failure;
use crate::input::TestCase;
use crate::process::{digest, short_digest};
use crate::subject::{Dependencies, Observation};
use crate::tools::validator::Validator;

/// What one reduction asks of its candidates.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub experiment: &'a Experiment,
    /// The input, or what `--find-pass` made of it.
    pub start: &'a TestCase,
    /// The run on the input, and what was learnt from it.
    pub first: &'a Observation,
    pub failure: &'a Failure,
}

/// The rules of one module, which decide which test case is the best.
pub type ModuleRules<'a> = (&'a Settings, Option<&'a Validator>);

/// As the user gave them. The default timeout is none of them, since it differs a little each time.
#[derive(Clone, Copy)]
pub struct Limits {
    pub timeout: Option<Duration>,
    pub memory: Option<u64>,
    pub retries: Option<u32>,
}

/// What the verdicts of every experiment of one command line depend on.
pub(super) struct Setup {
    pub limits: Limits,
    pub dependencies: Dependencies,
}

impl Setup {
    pub fn facts(&self, experiment: &Experiment) -> Facts {
        let Limits { timeout, memory, retries } = self.limits;
        let mut facts = experiment.facts();
        facts.extend(timeout.map(|time| ("--timeout".to_owned(), time.as_secs_f64().to_string())));
        facts.extend(memory.map(|bytes| ("--memory-limit".to_owned(), bytes.to_string())));
        facts.extend(retries.filter(|&count| count > 0).map(|count| ("--retries".to_owned(), count.to_string())));
        // A file goes by its name alone, so that the user's folder may move.
        for (path, identity) in self.dependencies.identities() {
            let name = path.file_name().unwrap_or_default().display();
            facts.entry(format!("the file {name}")).or_default().push_str(&identity);
        }
        facts
    }
}

/// Of each file as the command gets it.
pub fn file_digests(case: &TestCase) -> Result<Vec<String>> {
    Ok(case.files(&Cancel::new())?.iter().map(|file| digest(&file.content)).collect())
}

/// A short hash of some texts, for the name of a file.
pub(super) fn fingerprint(texts: &[String]) -> String {
    short_digest(&texts.join("\0"))
}
