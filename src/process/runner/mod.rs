//! The hidden subcommand that starts a command, times it and kills all that it leaves behind.
//!
//! It is a process of its own for two reasons: orphans are handed to it, so it knows which run they
//! belong to, and it outlives a reducer that is killed outright, so it can still clean up.

pub(super) mod job;
pub(super) mod link;
pub(super) mod own_program;
mod server;
mod spawn;

pub use job::SUBCOMMAND;
pub use server::main;
