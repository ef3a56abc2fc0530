//! Running the user's command.

mod commands;
mod launcher;
mod limits;
mod processes;
mod sandbox;
