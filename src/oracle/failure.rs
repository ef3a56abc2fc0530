//! The failure that a run must show, as plain data, and whether a run shows it.

use std::fmt;
use std::time::Duration;

use anyhow::Result;
use regex::Regex;

use super::line::Line;
use super::message;
use crate::cancel::Cancel;
use crate::process::{Ending, Run, platform};
use crate::tools::validator::{Answer, Validator};

/// The exit status of a Rust program that panicked.
pub const PANIC_STATUS: i32 = 101;

/// A run shows the failure if it shows every symptom.
#[derive(Clone, Debug)]
pub struct Failure {
    pub symptoms: Vec<Symptom>,
}

/// Each of a symptom's `lines` must match some line of standard output or error.
#[derive(Clone, Debug)]
pub enum Symptom {
    /// The command is a script, and exits with 0.
    ScriptAccepts,
    /// `--crash`. With no `lines`, the tool must print no assertion or panic either.
    Crash { death: Death, lines: Vec<Line> },
    /// `--grep`: the user's pattern, in multi-line mode, matches one of the two streams.
    Prints(Regex),
    /// `--same-error`. With no `lines`, the tool must print nothing.
    Fails { ending: Ending, lines: Vec<Line> },
    /// `--hang`: the tool is still running after this long.
    Hangs(Duration),
    /// `--bad-output`: the tool exits with 0, and `validator` rejects `{out}`. Here `lines` are the validator's.
    BadOutput { validator: Validator, lines: Vec<Line> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Death {
    /// By this signal, or with 128 more as the exit status.
    Signal(i32),
    /// With `PANIC_STATUS`.
    Panic,
}

impl Death {
    pub fn of(ending: Ending) -> Option<Self> {
        ending.signal().map(Self::Signal).or((ending == Ending::Exited(PANIC_STATUS)).then_some(Self::Panic))
    }
}

impl Failure {
    /// Whether a verdict depends on what the command prints or writes.
    pub fn needs_output(&self) -> bool {
        !matches!(self.symptoms[..], [Symptom::ScriptAccepts | Symptom::Hangs(_)])
    }

    pub fn is_scripted(&self) -> bool {
        matches!(self.symptoms[..], [Symptom::ScriptAccepts])
    }

    /// Gives `None` if cancelled.
    pub fn shows_in(&self, run: &Run, cancel: &Cancel) -> Result<Option<bool>> {
        if run.ending == Ending::TimedOut && !self.symptoms.iter().any(|symptom| matches!(symptom, Symptom::Hangs(_))) {
            return Ok(Some(false));
        }
        for symptom in &self.symptoms {
            let shows = symptom.shows_in(run, cancel)?;
            if shows != Some(true) {
                return Ok(shows);
            }
        }
        Ok(Some(true))
    }
}

impl Symptom {
    fn shows_in(&self, run: &Run, cancel: &Cancel) -> Result<Option<bool>> {
        let printed = |lines: &[Line]| lines.iter().all(|line| run.streams().iter().any(|stream| line.is_in(stream)));
        Ok(Some(match self {
            Self::ScriptAccepts => run.ending.is_success(),
            Self::Crash { death, .. } if Death::of(run.ending) != Some(*death) => false,
            Self::Crash { lines, .. } if lines.is_empty() => !message::has_last_words(run),
            Self::Fails { ending, .. } if run.ending != *ending => false,
            Self::Fails { lines, .. } if lines.is_empty() => {
                run.streams().iter().all(|stream| stream.trim().is_empty())
            }
            Self::Crash { lines, .. } | Self::Fails { lines, .. } => printed(lines),
            Self::Prints(pattern) => run.streams().iter().any(|stream| pattern.is_match(stream)),
            Self::Hangs(_) => run.ending == Ending::TimedOut,
            Self::BadOutput { validator, lines } => match run.written.as_ref().filter(|_| run.ending.is_success()) {
                None => false,
                Some(written) => match validator.check(written, cancel)? {
                    None => return Ok(None),
                    Some(Answer::Invalid(output)) => lines.iter().all(|line| line.is_in(&output)),
                    Some(Answer::Valid | Answer::Broken(_)) => false,
                },
            },
        }))
    }

    /// What was learnt from the input's output.
    pub fn lines(&self) -> &[Line] {
        match self {
            Self::Crash { lines, .. } | Self::Fails { lines, .. } | Self::BadOutput { lines, .. } => lines,
            Self::ScriptAccepts | Self::Prints(_) | Self::Hangs(_) => &[],
        }
    }
}

/// Completes "the command ...", without the `lines`.
impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ScriptAccepts => write!(f, "exits with status 0"),
            Self::Crash { death: Death::Panic, .. } => write!(f, "panics (exit status {PANIC_STATUS})"),
            Self::Crash { death: Death::Signal(signal), .. }
            | Self::Fails { ending: Ending::Signalled(signal), .. } => {
                write!(f, "dies of {}", platform::signal_name(*signal))
            }
            Self::Prints(pattern) => write!(f, "prints a match of {pattern}"),
            Self::Fails { ending: Ending::Exited(code), .. } => write!(f, "fails with exit status {code}"),
            Self::Fails { ending: Ending::TimedOut, .. } => write!(f, "runs out of time"),
            Self::Hangs(time) => write!(f, "is still running after {} s", time.as_secs_f64()),
            Self::BadOutput { .. } => write!(f, "writes a module that the validator rejects"),
        }
    }
}
