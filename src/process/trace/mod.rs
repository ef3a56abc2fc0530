//! Finding the stack of a crash among the processes of a run, with no debugger and no symbols.
//!
//! `tracer` follows every process and thread with `ptrace`, and `crashes` picks the death that ended the run. `unwind`
//! walks a stack, with what `tracee` reads from the process and `binary` from its files.

mod binary;
mod crashes;
mod ptrace;
mod registers;
mod tracee;
mod tracer;
mod unwind;

pub use tracer::{IS_AVAILABLE, follow, hold_at_start};
