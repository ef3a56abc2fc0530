//! When the tracers of all systems walk a stack, and how far.

use super::CallStack;

/// Enough to see a long cycle of calls several times, in a stack that has overflowed.
pub const MAX_FRAMES: usize = 256;

/// The last fault that a handler of one process took. Its stack is walked at once, since a handler may jump out of it.
#[derive(Default)]
pub struct HandledFaults {
    count: usize,
    last: Option<CallStack>,
}

impl HandledFaults {
    /// A process that takes more uses faults as a matter of course, as a garbage collector does. They are no bug's site.
    const MAX_COUNT: usize = 16;

    pub fn note(&mut self, walk: impl FnOnce() -> Option<CallStack>) {
        self.count += 1;
        self.last = if self.count <= Self::MAX_COUNT { walk() } else { None };
    }

    /// The stack to blame for an abort: a guard that catches faults aborts in the same place for every bug.
    pub fn behind(&self, abort: CallStack) -> CallStack {
        match &self.last {
            Some(fault) => CallStack { later_abort: abort.frames, ..fault.clone() },
            None => abort,
        }
    }
}
