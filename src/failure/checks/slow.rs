//! `--slow`: the tool's processes use some processor time together.

use std::time::Duration;

use anyhow::Result;

use crate::failure::symptom::{Audience, Check, Evidence, Learned, NoMatch, Symptom, Validation};
use crate::process::Ending;

#[derive(Debug)]
pub struct Slow(pub Duration);

impl Check for Slow {
    fn learn(&self, evidence: Evidence) -> Result<Learned> {
        if self.shows_in(evidence)? {
            return Ok(Ok(Box::new(Self(self.0))));
        }
        let (ending, seconds) = (evidence.run.ending, self.0.as_secs_f64());
        Ok(Err(NoMatch(format!("{ending} before it had used {seconds} s of processor time"))))
    }

    fn identity(&self, _: &Validation) -> String {
        format!("--slow {}", self.0.as_secs_f64())
    }

    fn processor_time(&self) -> Option<Duration> {
        Some(self.0)
    }
}

impl Symptom for Slow {
    fn shows_in(&self, evidence: Evidence) -> Result<bool> {
        Ok(evidence.run.ending == Ending::OutOfProcessorTime)
    }

    fn describe(&self, _: &dyn Audience) -> String {
        format!("uses {} s of processor time or more", self.0.as_secs_f64())
    }

    fn facts(&self) -> Vec<String> {
        vec!["slow".to_owned(), self.0.as_millis().to_string()]
    }

    /// A shell can limit only each process, and only to whole seconds. So `times` adds them up afterwards.
    fn shell_prefix(&self) -> String {
        let limit = self.0.as_secs() + 1;
        format!(r#"sh -c 'ulimit -t {limit}; "$@"; rc=$? LC_ALL=C; times >"$0"; exit $rc' "$log.cpu" "#)
    }

    fn shell_tests(&self, _: &dyn Audience) -> Vec<Vec<u8>> {
        // The second line has the children's user and system time, as in `0m1.5s 0m0.1s`.
        let seconds = self.0.as_secs_f64();
        vec![
            format!(r#"awk -F '[ms]' 'NR == 2 {{ exit 60 * ($1 + $3) + $2 + $4 < {seconds} }}' "$log.cpu""#)
                .into_bytes(),
        ]
    }

    fn depends_on_size(&self) -> bool {
        true
    }
}
