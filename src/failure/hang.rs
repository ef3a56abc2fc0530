//! `--hang`: the tool is still running after some time.

use std::time::Duration;

use anyhow::Result;

use super::symptom::{Audience, Evidence, Lack, Lesson, Symptom};
use crate::process::{Ending, Run};

#[derive(Debug)]
pub struct Hang(Duration);

impl Hang {
    pub fn learn(time: Duration, run: &Run) -> Lesson {
        if run.ending == Ending::TimedOut {
            return Ok(Box::new(Self(time)));
        }
        Err(Lack(format!("{} after {:.2} s, so it does not hang", run.ending, run.elapsed.as_secs_f64())))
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

    fn format_1_facts(&self, _: &Run) -> Vec<String> {
        vec![format!("is still running after {} s", self.0.as_secs_f64())]
    }

    fn shell_prefix(&self) -> String {
        format!("timeout -k 1 {} ", self.0.as_secs_f64())
    }

    fn shell_tests(&self, _: &dyn Audience) -> Vec<Vec<u8>> {
        // `timeout` gives 124, or 137 if the tool had to be killed.
        vec![br#"{ [ "$rc" -eq 124 ] || [ "$rc" -eq 137 ]; }"#.to_vec()]
    }
}
