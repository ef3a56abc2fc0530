//! Running a command: sandbox, timeout, kill, launcher, and the stack of a crash.

mod command;
mod diagnosis;
mod ending;
mod executor;
mod folder;
mod identity;
mod job;
mod launcher;
mod mailbox;
mod marks;
mod nap;
mod own_program;
pub mod platform;
mod run;
pub mod runner;
mod runner_link;
mod sandbox;
mod snapshot;
mod spawn;
mod stack;
mod text;
mod tool;
#[cfg_attr(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))), path = "no_trace.rs")]
mod trace;
mod tree;

pub use command::{UserCommand, quote, shell_line};
pub use diagnosis::why_it_cannot_start;
pub use ending::Ending;
pub use executor::{Executor, Request, Setup, Watch};
pub use folder::UserFolder;
pub use identity::{digest, file_identity, modified, small_file};
pub use marks::{INPUT_MARK, OUTPUT_MARK, WordPart, word_parts};
pub use own_program::own_program;
pub use run::Run;
pub use sandbox::GivenFile;
pub use stack::{CallStack, CrashCause, FunctionName, StackFrame};
pub use text::{COLOUR_CODE, excerpt, is_text, text_head, without_colours};
pub use tool::{ToolOutput, ToolRunner};
pub use trace::IS_AVAILABLE as CAN_TRACE;
