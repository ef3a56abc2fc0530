//! Keeps a bug of ours from ending in a bare backtrace.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

use anyhow::{Result, anyhow};

use crate::threads::lock;

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

/// Turns a panic that escapes `work` into an error. One that the engine catches, and reports in its own
/// way, prints nothing here unless `RUST_BACKTRACE` asks for it.
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let usual = panic::take_hook();
    let wants_backtrace = std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0");
    panic::set_hook(Box::new(move |panic| {
        *lock(&LAST_PANIC) = panic.to_string();
        if wants_backtrace {
            usual(panic);
        }
    }));
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let panic = lock(&LAST_PANIC);
        Err(anyhow!("spirv-shrink {panic}\nThis is a bug; please report it. An output that was written is whole."))
    })
}
