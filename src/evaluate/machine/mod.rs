//! A program, the state that it changes, and running its invocations.

pub mod convergence;
pub mod diagnostics;
pub mod dispatch;
pub mod inputs;
pub mod memory;
pub mod processor;
pub mod program;
pub mod races;
pub mod region;
pub mod subgroups;
