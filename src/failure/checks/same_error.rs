//! `--same-error`: the tool ends with the same status and the same message.

use anyhow::Result;

use crate::failure::message::{self, Line, ModuleNames, Printed};
use crate::failure::shell;
use crate::failure::symptom::{Audience, Check, Evidence, Learned, NoMatch, Symptom, Validation};
use crate::process::{Ending, platform};

#[derive(Debug)]
pub struct SameErrorCheck;

#[derive(Debug)]
struct SameError {
    /// Together with `--hang`, this is a timeout.
    ending: Ending,
    /// With none, the tool must print nothing.
    lines: Vec<Line>,
}

impl Check for SameErrorCheck {
    fn learn(&self, Evidence { run, case, .. }: Evidence) -> Result<Learned> {
        if run.ending.is_success() || run.ending.is_failure_to_start() {
            return Ok(Err(NoMatch(format!("{}, which is no error of the tool", run.ending))));
        }
        let (printed, names) = (Printed::by(run), ModuleNames::of(case));
        let errors = printed.errors(&names);
        let lines = if errors.is_empty() { printed.ends(&names) } else { errors };
        Ok(Ok(Box::new(SameError { ending: run.ending, lines })))
    }

    fn identity(&self, _: &Validation) -> String {
        "--same-error".to_owned()
    }
}

impl Symptom for SameError {
    fn shows_in(&self, Evidence { run, .. }: Evidence) -> Result<bool> {
        if run.ending.shell_status() != self.ending.shell_status() {
            return Ok(false);
        }
        let printed = Printed::by(run);
        Ok(if self.lines.is_empty() { printed.is_blank() } else { printed.holds_all(&self.lines) })
    }

    fn describe(&self, _: &dyn Audience) -> String {
        match self.ending {
            Ending::Exited(status) => format!("fails with exit status {status}"),
            Ending::Signalled(signal) => format!("dies of {}", platform::signal_name(signal)),
            Ending::TimedOut | Ending::OutOfProcessorTime => "runs out of time".to_owned(),
        }
    }

    fn facts(&self) -> Vec<String> {
        let status = self.ending.shell_status().map_or_else(|| "timeout".to_owned(), |status| status.to_string());
        [vec!["same-error".to_owned(), status], message::patterns(&self.lines)].concat()
    }

    fn exit_status(&self) -> Option<i32> {
        self.ending.shell_status()
    }

    fn shell_tests(&self, audience: &dyn Audience) -> Vec<Vec<u8>> {
        let mut tests = Vec::from_iter(self.ending.shell_status().map(shell::exits_with));
        tests.push(shell::strip_colours());
        if self.lines.is_empty() {
            tests.push(shell::prints_nothing());
        }
        tests.extend(shell::prints_lines(&self.lines, audience));
        tests
    }

    fn lines(&self) -> &[Line] {
        &self.lines
    }
}
