//! `--same-error`: the tool ends with the same status and the same message.

use anyhow::Result;

use super::line::{self, Line};
use super::symptom::{Audience, Evidence, Lack, Lesson, Symptom};
use super::{message, shell};
use crate::process::{Ending, Run, platform};

#[derive(Debug)]
pub struct SameError {
    ending: Ending,
    /// With none, the tool must print nothing.
    lines: Vec<Line>,
}

impl SameError {
    pub fn learn(run: &Run) -> Lesson {
        if run.ending.is_success() || run.ending.is_failure_to_start() {
            return Err(Lack(format!("{}, which is no error of the tool", run.ending)));
        }
        Ok(Box::new(Self { ending: run.ending, lines: message::tool_error(run) }))
    }

    /// As a shell reports it.
    fn status(&self) -> i32 {
        match self.ending {
            Ending::Exited(status) => status,
            Ending::Signalled(signal) => 128 + signal,
            Ending::TimedOut => unreachable!("a run that timed out is no error"),
        }
    }

    fn describe_ending(&self) -> String {
        match self.ending {
            Ending::Signalled(signal) => format!("dies of {}", platform::signal_name(signal)),
            _ => format!("fails with exit status {}", self.status()),
        }
    }
}

impl Symptom for SameError {
    fn shows_in(&self, Evidence { run, .. }: Evidence) -> Result<bool> {
        if run.ending != self.ending {
            return Ok(false);
        }
        let is_silent = || run.streams().iter().all(|stream| stream.trim().is_empty());
        Ok(if self.lines.is_empty() { is_silent() } else { line::all_in(&self.lines, run) })
    }

    fn describe(&self, _: &dyn Audience) -> String {
        self.describe_ending()
    }

    fn facts(&self) -> Vec<String> {
        [vec!["same-error".to_owned(), self.status().to_string()], line::patterns(&self.lines)].concat()
    }

    fn format_1_facts(&self, first_run: &Run) -> Vec<String> {
        [vec![self.describe_ending()], line::patterns(&message::tool_error(first_run))].concat()
    }

    fn shell_tests(&self, audience: &dyn Audience) -> Vec<Vec<u8>> {
        let mut tests = vec![shell::exits_with(self.status())];
        if self.lines.is_empty() {
            tests.push(br#"! grep -q '[!-~]' "$log""#.to_vec());
        }
        tests.extend(shell::prints_lines(&self.lines, audience));
        tests
    }

    fn lines(&self) -> &[Line] {
        &self.lines
    }
}
