//! The tests that run the program or use the library from outside, in one binary so that it is linked once.
//!
//! They run on every system, and their stand-in tools are scripts for `sh`. A test that needs more of Unix is marked
//! with the reason.

mod common;
mod drivers;
mod evaluator;
mod failures;
mod input;
mod library;
mod project;
mod reducing;
mod report;
mod running;
mod stored;
#[cfg(windows)]
mod windows;
