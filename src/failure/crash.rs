//! `--crash`: the tool dies in the same way.

use anyhow::Result;

use super::line::{self, Line};
use super::symptom::{Audience, Evidence, Lack, Lesson, Symptom};
use super::{message, shell};
use crate::process::{Ending, Run, platform};

/// The exit status of a Rust program that panicked.
pub const PANIC_STATUS: i32 = 101;

#[derive(Debug)]
pub struct Crash {
    death: Death,
    /// With none, the tool must print no assertion or panic either.
    lines: Vec<Line>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Death {
    /// By this signal, or with 128 more as the exit status.
    Signal(i32),
    Panic,
}

impl Death {
    fn of(ending: Ending) -> Option<Self> {
        if ending == Ending::Exited(PANIC_STATUS) { Some(Self::Panic) } else { ending.signal().map(Self::Signal) }
    }

    /// As a shell reports it.
    fn status(self) -> i32 {
        match self {
            Self::Signal(signal) => 128 + signal,
            Self::Panic => PANIC_STATUS,
        }
    }

    fn describe(self) -> String {
        match self {
            Self::Signal(signal) => format!("dies of {}", platform::signal_name(signal)),
            Self::Panic => format!("panics (exit status {PANIC_STATUS})"),
        }
    }
}

impl Crash {
    pub fn learn(run: &Run) -> Lesson {
        let Some(death) = Death::of(run.ending) else {
            let hint = if run.ending.is_success() { "" } else { "; for an error message, use --same-error" };
            return Err(Lack(format!("{}, which is no crash{hint}", run.ending)));
        };
        Ok(Box::new(Self { death, lines: message::last_words(run) }))
    }
}

impl Symptom for Crash {
    fn shows_in(&self, Evidence { run, .. }: Evidence) -> Result<bool> {
        if Death::of(run.ending) != Some(self.death) {
            return Ok(false);
        }
        Ok(if self.lines.is_empty() { !message::has_last_words(run) } else { line::all_in(&self.lines, run) })
    }

    fn describe(&self, _: &dyn Audience) -> String {
        self.death.describe()
    }

    fn facts(&self) -> Vec<String> {
        [vec!["crash".to_owned(), self.death.status().to_string()], line::patterns(&self.lines)].concat()
    }

    fn format_1_facts(&self, first_run: &Run) -> Vec<String> {
        [vec![self.death.describe()], line::patterns(&message::last_words(first_run))].concat()
    }

    fn shell_tests(&self, audience: &dyn Audience) -> Vec<Vec<u8>> {
        [vec![shell::exits_with(self.death.status())], shell::prints_lines(&self.lines, audience)].concat()
    }

    fn lines(&self) -> &[Line] {
        &self.lines
    }
}
