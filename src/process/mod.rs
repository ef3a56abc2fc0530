//! Running a command: sandbox, timeout, kill, launcher. Knows no SPIR-V.

mod command;
mod diagnosis;
mod executor;
mod folder;
mod identity;
mod job;
mod launcher;
mod marks;
mod own_program;
pub mod platform;
mod run;
pub mod runner;
mod runner_link;
mod sandbox;
mod text;
mod tool;
mod tree;

pub use command::{UserCommand, quote, shell_line};
pub use diagnosis::why_it_cannot_start;
pub use executor::{Executor, Request, Setup, Watch};
pub use folder::UserFolder;
pub use identity::{digest, file_identity, modified, small_file};
pub use job::Ending;
pub use marks::{INPUT_MARK, OUTPUT_MARK, WordPart, word_parts};
pub use own_program::own_program;
pub use run::Run;
pub use sandbox::GivenFile;
pub use text::{COLOUR_CODE, excerpt, is_text, text_head, without_colours};
pub use tool::{ToolOutput, ToolRunner};

use std::time::Duration;

/// How long to block before looking at a cancel flag again. It grows with the wait, so that a
/// long run costs few wake-ups and a cancelled one wastes only a small share of its time.
fn nap(waited: Duration) -> Duration {
    (waited / 16).clamp(Duration::from_millis(15), Duration::from_millis(100))
}
