//! No built-in check: the command is a script that exits with 0 if the failure shows.

use anyhow::Result;

use super::shell;
use super::symptom::{Audience, Evidence, Lack, Lesson, Symptom};
use crate::process::Run;

#[derive(Debug)]
pub struct ScriptAccepts;

impl ScriptAccepts {
    pub fn learn(run: &Run) -> Lesson {
        if run.ending.is_success() {
            return Ok(Box::new(Self));
        }
        Err(Lack(format!("{}, where a script must exit with 0 for a module that shows the failure", run.ending)))
    }
}

impl Symptom for ScriptAccepts {
    fn shows_in(&self, evidence: Evidence) -> Result<bool> {
        Ok(evidence.run.ending.is_success())
    }

    fn describe(&self, _: &dyn Audience) -> String {
        "finds a bug".to_owned()
    }

    fn facts(&self) -> Vec<String> {
        vec!["script".to_owned()]
    }

    fn format_1_facts(&self, _: &Run) -> Vec<String> {
        vec!["exits with status 0".to_owned()]
    }

    fn shell_tests(&self, _: &dyn Audience) -> Vec<Vec<u8>> {
        vec![shell::exits_with(0)]
    }
}
