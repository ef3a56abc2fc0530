//! The exit statuses. Wrong usage is clap's 2, and a signal gives 128 more than its number.

pub const SUCCESS: u8 = 0;
pub const ERROR: u8 = 1;
/// `--anonymize` had to leave text in the result.
pub const TEXT_LEFT: u8 = 3;
/// The evaluator found undefined behaviour.
pub const UNDEFINED: u8 = 4;
/// The device or the evaluator lacks something that the module needs.
pub const CANNOT_RUN: u8 = 5;
