//! Reads and runs one module of a triage: an input, or an earlier result.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::input::TestCase;
use crate::process::Ending;
use crate::workflow::baseline::InputRunner;
use crate::workflow::clock::Clock;
use crate::workflow::config::Source;
use crate::workflow::reader::case_of;
use crate::workflow::session::Session;

/// Without `--timeout`, one module that hangs would hold up a worker for ever.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// What the run on one module showed. With `--state` it is stored as JSON.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FirstResult {
    Fails {
        signature: String,
        description: String,
    },
    Passes {
        lack: String,
        /// Why the check could say nothing about the module, if it could not.
        #[serde(default)]
        not_judged: Option<String>,
    },
    TimedOut {
        lack: String,
    },
}

pub struct ModuleRunner<'a> {
    runner: InputRunner<'a>,
    clock: &'a Clock,
}

impl<'a> ModuleRunner<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self { runner: InputRunner::new(session, Some(DEFAULT_TIMEOUT)), clock: session.clock }
    }

    /// Also tells whether the outcome is worth storing.
    pub fn run(&self, case: &TestCase) -> Result<(FirstResult, bool)> {
        let tried = self.runner.run(case)?;
        // A signal that reaches the command too makes it say anything.
        self.clock.interrupt.check()?;
        let ending = tried.observation.run.ending;
        Ok(match tried.learned {
            Ok(failure) => {
                let signature = failure.signature().fingerprint();
                (FirstResult::Fails { signature, description: failure.description() }, true)
            }
            Err(no_match) if ending == Ending::TimedOut => (FirstResult::TimedOut { lack: no_match.0 }, false),
            Err(no_match) => {
                let not_tried = tried.observation.not_tried.map(|_| "it cannot be run on this device");
                let not_judged = no_match.not_judged().map(|reason| reason.phrase()).or(not_tried).map(str::to_owned);
                (FirstResult::Passes { not_judged, lack: no_match.0 }, !ending.is_failure_to_start())
            }
        })
    }
}

pub fn read_case(session: &Session, source: &Source) -> Result<TestCase> {
    let (reader, index) = (session.reader(), source.module.map_or(0, |number| number.get() - 1));
    let file = reader.open(&source.path)?;
    ensure!(index < file.count(), "{} has changed since it was run; start the triage again", source.path.display());
    Ok(case_of(&reader.module(&file, index)?, &[]))
}
