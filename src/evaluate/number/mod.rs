//! Scalars, and how far each can be trusted.

pub mod format;
pub mod functions;
pub mod real;
pub mod value;
