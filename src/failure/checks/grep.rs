//! `--grep`: the user's pattern, in multi-line mode, matches one of the two streams.

use anyhow::Result;
use regex::Regex;

use crate::failure::shell;
use crate::failure::symptom::{Audience, Check, Evidence, Learned, NoMatch, Symptom, Validation};

#[derive(Debug)]
pub struct Grep(pub Regex);

impl Check for Grep {
    fn learn(&self, evidence: Evidence) -> Result<Learned> {
        if self.shows_in(evidence)? {
            return Ok(Ok(Box::new(Self(self.0.clone()))));
        }
        Ok(Err(NoMatch(format!("{} and printed no match of {}", evidence.run.ending, self.0))))
    }

    fn identity(&self, _: &Validation) -> String {
        format!("--grep {}", self.0)
    }
}

impl Symptom for Grep {
    fn shows_in(&self, evidence: Evidence) -> Result<bool> {
        Ok(evidence.run.streams().iter().any(|stream| self.0.is_match(stream)))
    }

    fn describe(&self, audience: &dyn Audience) -> String {
        format!("prints a match of {}", audience.quote(&audience.user_pattern(&self.0)))
    }

    fn facts(&self) -> Vec<String> {
        vec!["grep".to_owned(), self.0.to_string()]
    }

    fn user_pattern(&self) -> Option<&Regex> {
        Some(&self.0)
    }

    fn shell_tests(&self, audience: &dyn Audience) -> Vec<Vec<u8>> {
        vec![shell::prints_match(&audience.user_pattern(&self.0))]
    }
}
