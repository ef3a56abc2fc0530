//! A test-case reducer for SPIR-V.

mod cancel;
mod error;

mod tools;

mod input;

mod oracle;

mod engine;

mod cli;

pub use cancel::Cancel;
pub use error::Error;

/// The `spirv-shrink` program. Not part of the library's interface.
#[doc(hidden)]
pub use cli::main as run_program;
