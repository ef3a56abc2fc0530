//! Learning a failure, and knowing it again.

mod checks;
mod find_pass;
mod good;
mod messages;
mod same_bug;
// Its tools are C for Linux. `windows/crashes.rs` has the same cases for Windows.
#[cfg(unix)]
mod sites;
mod verdicts;
