//! Where a tool crashed, from a traced stack or from one that it printed.

mod frames;
pub mod printed_stack;
pub mod sanitizer;

pub use frames::{CrashSite, SiteRule};
