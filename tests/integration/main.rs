//! The tests that run the program or use the library from outside, in one binary so that it is linked once.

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
