//! Waiting for work that was done on another thread.

use std::panic;
use std::thread::ScopedJoinHandle;

/// A panic of that thread goes on in this one.
pub fn result_of<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
}
