//! The manual, the examples and the shape of the source.

mod examples;
mod manual;
mod structure;
mod usage;
