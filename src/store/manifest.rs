//! The readable description of a stored question. A resume compares its fields.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::experiment::Facts;
use crate::failure::Failure;
use crate::process::{CallStack, Ending, Run, digest};
use crate::subject::Observation;

pub const FORMAT_VERSION: u32 = 3;
/// Of a longer stream, this much of the start and as much of the end are kept.
const STREAM_PART_BYTES: usize = 32 << 10;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    pub facts: Facts,
    /// A triage's first round has none.
    pub first_run: Option<FirstRun>,
}

/// The run on the input. A later release can learn from it by its own rules.
#[derive(Serialize, Deserialize)]
pub struct FirstRun {
    /// What was learnt, for a reader.
    failure: String,
    /// Of the failure by the rules under which the verdicts were given.
    pub signature: String,
    ending: Ending,
    stdout: String,
    stderr: String,
    stack: Option<CallStack>,
    /// The digest of `{out}`.
    written: Option<String>,
}

impl Manifest {
    /// The names of the facts that differ.
    pub fn changes<'a>(&'a self, facts: &'a Facts) -> BTreeSet<&'a str> {
        let names = self.facts.keys().chain(facts.keys());
        names.filter(|name| self.facts.get(*name) != facts.get(*name)).map(String::as_str).collect()
    }
}

impl FirstRun {
    pub fn of(run: &Run, failure: &Failure) -> Self {
        Self {
            failure: failure.description(),
            signature: failure.signature().fingerprint(),
            ending: run.ending,
            stdout: both_ends(&run.stdout),
            stderr: both_ends(&run.stderr),
            stack: run.stack.clone(),
            written: run.written.as_deref().map(digest),
        }
    }

    /// The stored run in place of today's. It has today's `{out}` if that is still the same.
    pub fn in_place_of(&self, today: &Observation) -> Observation {
        let run = Run {
            ending: self.ending,
            elapsed: Duration::ZERO,
            stdout: self.stdout.clone(),
            stderr: self.stderr.clone(),
            stack: self.stack.clone(),
            written: today.run.written.clone().filter(|module| Some(digest(module)) == self.written),
        };
        Observation { run, ..today.clone() }
    }
}

fn both_ends(stream: &str) -> String {
    let bytes = stream.as_bytes();
    if bytes.len() <= 2 * STREAM_PART_BYTES {
        return stream.to_owned();
    }
    String::from_utf8_lossy(&[&bytes[..STREAM_PART_BYTES], b"\n", &bytes[bytes.len() - STREAM_PART_BYTES..]].concat())
        .into_owned()
}
