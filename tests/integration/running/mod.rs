//! Running the user's command.

mod commands;
// `windows/processes.rs` has the same cases for job objects.
#[cfg(unix)]
mod descendants;
// Its stand-ins start this program from a shell, and signal it as a scheduler does.
#[cfg(unix)]
mod launcher;
mod limits;
mod processes;
mod sandbox;
