//! A test-case reducer for SPIR-V.

mod cancel;
mod error;
mod pattern;

mod module;

mod analysis;

mod edit;

mod passes;

mod search;

mod process;

mod tools;

mod input;

mod oracle;

mod engine;

mod reducer;

mod report;

mod cli;

pub use cancel::Cancel;
pub use engine::Stop;
pub use error::Error;
pub use reducer::{Event, Outcome, Reducer};

/// The `spirv-shrink` program. Not part of the library's interface.
#[doc(hidden)]
pub use cli::main as run_program;
