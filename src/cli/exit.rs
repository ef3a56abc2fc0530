//! The exit statuses. Wrong usage is clap's 2, and a signal gives 128 more than its number.

pub use crate::subject::printout::{CANNOT_RUN_STATUS as CANNOT_RUN, ERROR_STATUS as ERROR};

pub const SUCCESS: u8 = 0;
/// `--anonymize` had to leave text in the result.
pub const TEXT_LEFT: u8 = 3;
/// The evaluator found undefined behaviour.
pub const UNDEFINED: u8 = 4;
