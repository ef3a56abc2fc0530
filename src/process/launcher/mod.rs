//! Starting a run through a cluster's launcher.
//!
//! The launcher's own exit status mixes its failures with the command's, so only the status file
//! that the runner writes on the node counts.

pub mod mailbox;

use std::ffi::OsString;
use std::path::Path;

use self::mailbox::Mailbox;
use super::runner::job::{Job, ONCE, SUBCOMMAND};

pub struct Launcher {
    pub program: OsString,
    pub args: Vec<OsString>,
}

impl Launcher {
    /// The job on this machine, started in `folder`, that has `executable` do the job in `mailbox` on a node.
    pub fn job(&self, executable: &Path, mailbox: &Mailbox, folder: &Path) -> Job {
        let runner = [executable.into(), SUBCOMMAND.into(), ONCE.into(), mailbox.folder().into()];
        Job {
            program: self.program.clone(),
            args: self.args.iter().cloned().chain(runner).collect(),
            folder: folder.into(),
            logs: Some([mailbox.launcher_log().into(), mailbox.launcher_log().into()]),
            launches: Some(mailbox.folder().into()),
            ..Job::default()
        }
    }
}
