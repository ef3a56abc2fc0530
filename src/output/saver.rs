//! Saving on a thread of its own, since disassembling a large module would hold up the workers.

use std::sync::mpsc::{self, Sender};
use std::thread;

use anyhow::{Result, anyhow};

use super::forms::OutputVersion;
use crate::threads::result_of;

pub struct Saver(Sender<OutputVersion>);

impl Saver {
    /// Does `work` while another thread passes its versions to `save`. Of those that pile up, only the newest is
    /// saved. The last one is on disk when this returns, even if `work` fails.
    pub fn beside<T>(
        mut save: impl FnMut(&OutputVersion) -> Result<()> + Send,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let (sender, versions) = mpsc::channel();
        thread::scope(|scope| {
            let saving = scope.spawn(move || {
                while let Ok(version) = versions.recv() {
                    save(&versions.try_iter().last().unwrap_or(version))?;
                }
                anyhow::Ok(())
            });
            let result = work(&Self(sender));
            result_of(saving)?;
            result
        })
    }

    /// Fails if an earlier version could not be saved. `beside` then gives the cause.
    pub fn save(&self, version: OutputVersion) -> Result<()> {
        self.0.send(version).map_err(|_| anyhow!("the output could not be saved"))
    }
}
