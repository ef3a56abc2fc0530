//! `--grep`: the user's pattern, in multi-line mode, matches one of the two streams.

use anyhow::Result;
use regex::Regex;

use super::shell;
use super::symptom::{Audience, Evidence, Lack, Lesson, Symptom};
use crate::process::Run;

#[derive(Debug)]
pub struct Prints(Regex);

impl Prints {
    pub fn learn(pattern: &Regex, run: &Run) -> Lesson {
        let symptom = Self(pattern.clone());
        if symptom.matches(run) {
            return Ok(Box::new(symptom));
        }
        Err(Lack(format!("{} and printed no match of {pattern}", run.ending)))
    }

    fn matches(&self, run: &Run) -> bool {
        run.streams().iter().any(|stream| self.0.is_match(stream))
    }
}

impl Symptom for Prints {
    fn shows_in(&self, evidence: Evidence) -> Result<bool> {
        Ok(self.matches(evidence.run))
    }

    fn describe(&self, audience: &dyn Audience) -> String {
        format!("prints a match of {}", audience.quote(&audience.user_pattern(&self.0)))
    }

    fn facts(&self) -> Vec<String> {
        vec!["grep".to_owned(), self.0.to_string()]
    }

    fn format_1_facts(&self, _: &Run) -> Vec<String> {
        vec![format!("prints a match of {}", self.0)]
    }

    fn shell_tests(&self, audience: &dyn Audience) -> Vec<Vec<u8>> {
        vec![shell::prints_match(&audience.user_pattern(&self.0))]
    }
}
