//! Stopping work from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// A flag that asks running work to stop. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Flag>);

#[derive(Debug, Default)]
struct Flag {
    is_raised: AtomicBool,
    /// Raising that one raises this one too.
    parent: Option<Cancel>,
    deadline: Option<Instant>,
}

/// The error of work that was cancelled before it had an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it was stopped before it had finished")]
pub struct Cancelled;

impl Cancel {
    /// A flag that is not yet raised.
    pub fn new() -> Self {
        Self::default()
    }

    /// Raises the flag, for good.
    pub fn cancel(&self) {
        self.0.is_raised.store(true, Ordering::Relaxed);
    }

    /// Whether the flag was raised.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_raised.load(Ordering::Relaxed)
            || self.0.parent.as_ref().is_some_and(Self::is_cancelled)
            || self.0.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Fails once the flag is raised, so that `?` ends the work.
    pub(crate) fn check(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    /// A flag for a part of the work. It rises with this one or at `deadline`, and leaves this one alone.
    pub(crate) fn until(&self, deadline: Option<Instant>) -> Self {
        Self(Arc::new(Flag { is_raised: AtomicBool::new(false), parent: Some(self.clone()), deadline }))
    }
}
