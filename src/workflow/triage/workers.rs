//! Runs many modules at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::threads::result_of;
use crate::workflow::clock::unless_cancelled;
use crate::workflow::session::Session;

/// Does `work` for each item on as many threads as there are jobs. A signal or the time limit leaves the rest undone,
/// and is no error.
pub fn for_each<T: Sync>(
    session: &Session,
    items: &[T],
    work: impl Fn(&T, &Cancel) -> Result<()> + Sync,
) -> Result<()> {
    let (next, stop) = (AtomicUsize::new(0), session.clock.searching());
    let work_through = || {
        while !stop.is_cancelled()
            && let Some(item) = items.get(next.fetch_add(1, Ordering::Relaxed))
            && unless_cancelled(work(item, &stop)).inspect_err(|_| stop.cancel())?.is_some()
        {}
        Ok(())
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..session.jobs.get().min(items.len())).map(|_| scope.spawn(work_through)).collect();
        workers.into_iter().try_for_each(result_of)
    })
}
