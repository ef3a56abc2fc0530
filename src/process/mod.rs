//! Running a command: sandbox, timeout, kill, launcher, and the stack of a crash.

mod command;
mod ending;
mod executor;
mod identity;
mod launcher;
mod limits;
pub mod platform;
mod run;
pub mod runner;
mod sandbox;
mod text;
mod tool;
mod trace;

pub use command::diagnosis::why_it_cannot_start;
pub use command::marks::{INPUT_MARK, OUTPUT_MARK, WordPart, word_parts};
pub use command::shell::{Shell, in_double_quotes, split_line};
pub use command::{UserCommand, quote, shell_line};
pub use ending::Ending;
pub use executor::request::{Request, Watch};
pub use executor::{Executor, Setup};
pub use identity::{digest, file_identity, modified, short_digest, small_file};
pub use platform::CAN_TRACE;
pub use run::Run;
pub use runner::own_program::own_program;
pub use sandbox::GivenFile;
pub use sandbox::folder::UserFolder;
pub use text::{COLOUR_CODE, excerpt, is_text, text_head, without_colours};
pub use tool::{ToolInput, ToolOutput, ToolRunner, find_tool};
pub use trace::{CallStack, CrashCause, FunctionName, StackFrame};
