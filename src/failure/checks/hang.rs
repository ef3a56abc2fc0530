//! `--hang`: the tool is still running after some time.

use std::time::Duration;

use anyhow::Result;

use crate::failure::symptom::{Audience, Check, Evidence, Learned, NoMatch, Symptom, Validation};
use crate::process::{Ending, Watch};

#[derive(Debug)]
pub struct Hang(pub Duration);

impl Check for Hang {
    fn learn(&self, Evidence { run, .. }: Evidence) -> Result<Learned> {
        if run.ending == Ending::TimedOut {
            return Ok(Ok(Box::new(Self(self.0))));
        }
        Ok(Err(NoMatch(format!("{} after {:.2} s, so it does not hang", run.ending, run.elapsed.as_secs_f64()))))
    }

    fn identity(&self, _: &Validation) -> String {
        format!("--hang {}", self.0.as_secs_f64())
    }

    fn watch(&self) -> Watch {
        Watch::default()
    }

    fn timeout(&self) -> Option<Duration> {
        Some(self.0)
    }
}

impl Symptom for Hang {
    fn shows_in(&self, evidence: Evidence) -> Result<bool> {
        Ok(evidence.run.ending == Ending::TimedOut)
    }

    fn describe(&self, _: &dyn Audience) -> String {
        format!("is still running after {} s", self.0.as_secs_f64())
    }

    fn facts(&self) -> Vec<String> {
        vec!["hang".to_owned(), self.0.as_millis().to_string()]
    }

    fn shell_prefix(&self) -> String {
        format!("timeout -k 1 {} ", self.0.as_secs_f64())
    }

    fn shell_tests(&self, _: &dyn Audience) -> Vec<Vec<u8>> {
        // `timeout` gives 124, or 137 if the tool had to be killed.
        vec![br#"{ [ "$rc" -eq 124 ] || [ "$rc" -eq 137 ]; }"#.to_vec()]
    }
}
