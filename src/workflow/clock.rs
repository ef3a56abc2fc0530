//! When each part of the work has to stop: at a signal, or at `--time-limit`.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::cancel::{Cancel, Cancelled};

/// Without a first run there is no result at all, so even a shorter limit allows it this long.
const MIN_FIRST_RUN_TIME: Duration = Duration::from_secs(10);

pub struct Clock {
    started: Instant,
    deadline: Option<Instant>,
    /// Raised by a signal.
    pub interrupt: Cancel,
    /// Raised a moment later, which leaves time to write what has been found.
    after_interrupt: Cancel,
}

/// The flags for what comes after the search: the last run, and writing the result.
pub struct WrapUp {
    pub running: Cancel,
    pub writing: Cancel,
}

impl Clock {
    pub fn start(time_limit: Option<Duration>, interrupt: Cancel, after_interrupt: Cancel) -> Self {
        let started = Instant::now();
        Self { started, deadline: time_limit.map(|limit| started + limit), interrupt, after_interrupt }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    pub fn first_run_time(&self) -> Option<Duration> {
        self.time_left().map(|left| left.max(MIN_FIRST_RUN_TIME))
    }

    /// For all that the search does.
    pub fn searching(&self) -> Cancel {
        self.interrupt.until(self.deadline)
    }

    /// For work without which there is no result. It goes on for `grace` past the limit.
    pub fn overtime(&self, grace: Duration) -> Cancel {
        self.interrupt.until(self.deadline_with(grace))
    }

    pub fn wrap_up(&self, grace: Duration) -> WrapUp {
        WrapUp { running: self.overtime(grace), writing: self.after_interrupt.until(self.deadline_with(grace)) }
    }

    fn deadline_with(&self, grace: Duration) -> Option<Instant> {
        self.deadline.map(|deadline| deadline.max(Instant::now()) + grace)
    }
}

/// For work that the reduction can do without once its time is up.
pub fn unless_cancelled<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is::<Cancelled>() => Ok(None),
        result => result.map(Some),
    }
}
