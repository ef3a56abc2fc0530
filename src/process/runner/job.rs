//! What a runner is asked to do, and what it answers.

use std::ffi::OsString;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::process::{ending::Exit, limits::Limits};

/// The first argument of a runner. The number is the version of the messages and files it exchanges.
pub const SUBCOMMAND: &str = "__runner-3";
/// Takes jobs from standard input until that closes, then removes the sandbox named next.
pub const SERVE: &str = "serve";
/// Does the one job in the mailbox named next.
pub const ONCE: &str = "once";

/// One command to run. Paths are `OsString`s, since serde refuses a `PathBuf` that is not UTF-8.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub program: OsString,
    pub args: Vec<OsString>,
    pub folder: OsString,
    pub env: Vec<(OsString, OsString)>,
    /// The files that standard output and error are appended to; without them both are dropped.
    pub logs: Option<[OsString; 2]>,
    /// Otherwise the middle of a huge log is dropped.
    pub keeps_logs_whole: bool,
    /// Whether to find the stack of a crash.
    pub is_traced: bool,
    pub timeout: Option<Duration>,
    pub limits: Limits,
    /// If the command is a launcher, the mailbox of the job that it starts on a node.
    pub launches: Option<OsString>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    Run(Box<Job>),
    /// Ignored if the job has ended meanwhile.
    Cancel,
}

/// The answer to one job.
#[derive(Debug, Serialize, Deserialize)]
pub enum JobStatus {
    Ended { exit: Exit, elapsed: Duration },
    Cancelled,
    CannotStart(String),
}

/// What came of handing a job to a runner.
pub enum Attempt {
    Answered(JobStatus),
    /// Says nothing about the candidate, and is worth another try.
    Lost(String),
}
