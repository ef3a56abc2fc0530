//! The tests that run the program or use the library from outside, in one binary so that it is linked once.

#[cfg_attr(windows, allow(dead_code))]
mod common;

#[cfg(unix)]
mod drivers;
#[cfg(unix)]
mod evaluator;
#[cfg(unix)]
mod failures;
#[cfg(unix)]
mod input;
#[cfg(unix)]
mod library;
#[cfg(unix)]
mod project;
#[cfg(unix)]
mod reducing;
#[cfg(unix)]
mod report;
#[cfg(unix)]
mod running;
#[cfg(unix)]
mod stored;
#[cfg(windows)]
mod windows;
