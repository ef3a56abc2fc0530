//! What a runner is asked to do, and what it answers.

use std::ffi::OsString;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::platform;

/// One command to run. Paths are `OsString`s, since serde refuses a `PathBuf` that is not UTF-8.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub program: OsString,
    pub args: Vec<OsString>,
    pub folder: OsString,
    pub env: Vec<(String, OsString)>,
    /// The files that standard output and error are appended to; without them both are dropped.
    pub logs: Option<[OsString; 2]>,
    pub timeout: Option<Duration>,
    pub memory_limit: Option<u64>,
    /// How long the command may take to end by itself, once asked to, before it is killed.
    pub grace: Option<Duration>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    Run(Box<Job>),
    /// Ignored if the job has ended meanwhile.
    Cancel,
}

/// The answer to one job.
#[derive(Debug, Serialize, Deserialize)]
pub enum Status {
    Ended { ending: Ending, elapsed: Duration },
    Cancelled,
    CannotStart(String),
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
}

impl Ending {
    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }

    /// The signal that ended the command, be it told directly or as a shell's 128+N.
    pub fn signal(self) -> Option<i32> {
        match self {
            Self::Signalled(signal) => Some(signal),
            Self::Exited(code @ 129..=192) => Some(code - 128),
            Self::Exited(_) | Self::TimedOut => None,
        }
    }

    /// Whether this is how a shell or `env` says that it could not start a program.
    pub fn is_failure_to_start(self) -> bool {
        matches!(self, Self::Exited(126 | 127))
    }
}

/// Completes "the command ...".
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Exited(code) => write!(f, "exited with status {code}"),
            Self::Signalled(signal) => write!(f, "was killed by {}", platform::signal_name(signal)),
            Self::TimedOut => write!(f, "was still running when its time was up"),
        }
    }
}
