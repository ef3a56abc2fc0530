//! Learning a failure, and knowing it again.

mod checks;
mod find_pass;
mod good;
mod messages;
mod same_bug;
mod sites;
mod verdicts;
