//! A test-case reducer for SPIR-V: it shrinks a module for as long as a closure of yours still sees the failure.
//!
//! This is the engine of the `spirv-shrink` program, for fuzzers and test harnesses. It starts no process.
//!
//! ```
//! use spirv_shrink::{Reducer, Stop};
//!
//! # let bytes = include_bytes!("../examples/loop-peeling/shader.spv");
//! let module: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
//! // The first word of an `OpFDiv`. A real oracle would call the code under test.
//! let fails = |candidate: &[u32]| candidate.contains(&0x0005_0088);
//!
//! let outcome = Reducer::new().jobs(2).reduce(&module, fails)?;
//!
//! assert_eq!(outcome.stop, Stop::Finished);
//! assert!(fails(&outcome.module) && outcome.module.len() < module.len() / 100);
//! # Ok::<(), spirv_shrink::Error>(())
//! ```

#![deny(missing_docs)]
// The modules of the library also serve the program. The default build is the one that finds dead code.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod cancel;
mod error;
mod pattern;
mod threads;

mod module;

mod analysis;

mod data;

mod evaluate;

mod edit;

mod passes;

mod search;

mod engine;

mod reducer;

#[cfg(feature = "cli")]
mod observer;

#[cfg(feature = "cli")]
mod process;

#[cfg(feature = "cli")]
mod tools;

#[cfg(feature = "cli")]
mod input;

#[cfg(feature = "cli")]
mod vulkan;

#[cfg(feature = "cli")]
mod subject;

#[cfg(feature = "cli")]
mod failure;

#[cfg(feature = "cli")]
mod experiment;

#[cfg(feature = "cli")]
mod output;

#[cfg(feature = "cli")]
mod store;

#[cfg(feature = "cli")]
mod oracle;

#[cfg(feature = "cli")]
mod workflow;

#[cfg(feature = "cli")]
mod report;

#[cfg(feature = "cli")]
mod cli;

#[cfg(test)]
mod tests;

pub use cancel::Cancel;
pub use engine::Stop;
pub use error::Error;
pub use reducer::{Event, Outcome, Reducer};

/// The `spirv-shrink` program. Not part of the library's interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as run_program;
