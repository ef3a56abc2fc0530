//! Saving on a thread of its own, since disassembling a large module would hold up the workers.

use std::sync::mpsc::{self, Sender};
use std::thread;

use anyhow::{Result, anyhow};

use super::output::Edition;
use super::threads::result_of;

pub struct Saver(Sender<Edition>);

impl Saver {
    /// Does `work` while another thread passes its editions to `save`. Of those that pile up, only the newest is
    /// saved. The last one is on disk when this returns, even if `work` fails.
    pub fn beside<T>(
        mut save: impl FnMut(&Edition) -> Result<()> + Send,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let (sender, editions) = mpsc::channel();
        thread::scope(|scope| {
            let saving = scope.spawn(move || {
                while let Ok(edition) = editions.recv() {
                    save(&editions.try_iter().last().unwrap_or(edition))?;
                }
                anyhow::Ok(())
            });
            let result = work(&Self(sender));
            result_of(saving)?;
            result
        })
    }

    /// Fails if an earlier edition could not be saved. `beside` then gives the cause.
    pub fn save(&self, edition: Edition) -> Result<()> {
        self.0.send(edition).map_err(|_| anyhow!("the output could not be saved"))
    }
}
