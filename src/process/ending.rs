//! How a command ended.

use std::fmt;
use std::process::ExitStatus;

use serde::{Deserialize, Serialize};

use super::{platform, trace::TraceResult};

/// A shell reports a death by a signal as this much more than the signal's number.
const SHELL_SIGNAL_BASE: i32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    /// By a signal or, on Windows, by the exception with this code.
    Signalled(i32),
    TimedOut,
    /// Its processes together used all the processor time that they were given.
    OutOfProcessorTime,
}

/// What is known of a command that has ended.
#[derive(Debug, Serialize, Deserialize)]
pub struct Exit {
    pub ending: Ending,
    pub trace: TraceResult,
}

impl Ending {
    pub(super) fn untraced(self) -> Exit {
        Exit { ending: self, trace: TraceResult::Nothing }
    }

    pub(super) fn of(status: ExitStatus) -> Self {
        match platform::fatal_signal(status) {
            Some(signal) => Self::Signalled(signal),
            None => Self::Exited(status.code().unwrap_or(-1)),
        }
    }

    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }

    /// The signal that ended the command, be it told directly or as a shell's 128+N.
    pub fn signal(self) -> Option<i32> {
        match self {
            Self::Signalled(signal) => Some(signal),
            Self::Exited(code @ 129..=192) => Some(code - SHELL_SIGNAL_BASE),
            Self::Exited(_) | Self::TimedOut | Self::OutOfProcessorTime => None,
        }
    }

    /// The exit status that a shell would report, if the command ended by itself.
    pub fn shell_status(self) -> Option<i32> {
        match self {
            Self::Exited(code) => Some(code),
            Self::Signalled(signal @ 1..=64) => Some(SHELL_SIGNAL_BASE + signal),
            Self::Signalled(exception) => Some(exception),
            Self::TimedOut | Self::OutOfProcessorTime => None,
        }
    }

    /// Whether a tracer may find a stack for this ending.
    pub fn may_have_stack(self) -> bool {
        self.signal().is_some() || platform::ABORT_STATUS.is_some_and(|status| self == Self::Exited(status))
    }

    /// Whether this is how a shell, `env` or the loader says that it could not start a program.
    pub fn is_failure_to_start(self) -> bool {
        matches!(self, Self::Exited(code) if platform::FAILURES_TO_START.contains(&code))
    }
}

/// Completes "the command ...".
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Exited(code) => write!(f, "exited with status {code}"),
            Self::Signalled(signal) => write!(f, "was killed by {}", platform::signal_name(signal)),
            Self::TimedOut => write!(f, "was still running when its time was up"),
            Self::OutOfProcessorTime => write!(f, "used up its processor time"),
        }
    }
}
