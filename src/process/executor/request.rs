//! What is asked of one run.

use std::time::Duration;

use crate::process::{command::UserCommand, sandbox::GivenFile};

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub command: &'a UserCommand,
    /// What `{}`, `{2}` and so on stand for.
    pub files: &'a [GivenFile<'a>],
    pub timeout: Option<Duration>,
    pub watch: Watch,
}

/// What is wanted of a run beyond its ending.
#[derive(Clone, Copy, Debug, Default)]
pub struct Watch {
    /// What the command prints and writes.
    pub output: bool,
    /// Where it crashes.
    pub stack: bool,
}
