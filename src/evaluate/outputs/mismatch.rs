//! A wrong value in an output, and how it is told.

use std::fmt;
use std::ops::RangeInclusive;

use spirv::BuiltIn;

use crate::data::Binding;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OutputName {
    Buffer(Binding),
    Image(Binding),
    Location(u32),
    /// A driver does not show these.
    BuiltIn(BuiltIn),
}

/// A value that the specification does not allow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub output: OutputName,
    /// In bytes, as is the size.
    pub offset: usize,
    pub size: usize,
    pub is_float: bool,
    /// The right bits. For a float, the sign is taken out of the bits and given to the number.
    pub allowed: RangeInclusive<i64>,
    pub expected: String,
    pub seen: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { output, offset, size, expected, seen, .. } = self;
        let word = offset / 4;
        match output {
            OutputName::Buffer(binding) if *size != 4 => {
                write!(out, "the {}-bit value at byte {offset} of buffer {binding}", 8 * size)?;
            }
            OutputName::BuiltIn(built_in) => write!(out, "component {word} of the built-in {built_in:?}")?,
            OutputName::Buffer(binding) => write!(out, "word {word} of buffer {binding}")?,
            OutputName::Image(binding) => write!(out, "word {word} of image {binding}")?,
            OutputName::Location(location) => write!(out, "component {word} of output {location}")?,
        }
        write!(out, " is {seen}, but should be {expected}")
    }
}
