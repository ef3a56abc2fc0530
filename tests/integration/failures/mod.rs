//! Learning a failure, and knowing it again.

mod checks;
mod find_pass;
mod messages;
mod sites;
mod verdicts;
