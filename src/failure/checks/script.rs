//! No built-in check: the command is a script that exits with 0 if the failure shows.

use anyhow::Result;

use crate::failure::shell;
use crate::failure::symptom::{Audience, Check, Evidence, Learned, NoMatch, Symptom, Validation};
use crate::process::Watch;

#[derive(Debug)]
pub struct Script;

impl Check for Script {
    fn learn(&self, Evidence { run, .. }: Evidence) -> Result<Learned> {
        if run.ending.is_success() {
            return Ok(Ok(Box::new(Self)));
        }
        let check = if run.ending.signal().is_some() { "--crash" } else { "--same-error" };
        Ok(Err(NoMatch(format!(
            "{}, where a script must exit with 0 for a module that shows the failure. If the command is the failing tool \
             itself, add {check}",
            run.ending
        ))))
    }

    fn identity(&self, _: &Validation) -> String {
        "a script".to_owned()
    }

    fn watch(&self) -> Watch {
        Watch::default()
    }
}

impl Symptom for Script {
    fn shows_in(&self, evidence: Evidence) -> Result<bool> {
        Ok(evidence.run.ending.is_success())
    }

    fn describe(&self, _: &dyn Audience) -> String {
        "finds a bug".to_owned()
    }

    fn facts(&self) -> Vec<String> {
        vec!["script".to_owned()]
    }

    fn exit_status(&self) -> Option<i32> {
        Some(0)
    }

    fn shell_tests(&self, _: &dyn Audience) -> Vec<Vec<u8>> {
        vec![shell::exits_with(0)]
    }
}
