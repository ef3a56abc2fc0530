//! The lines of a tool's output that tell one failure from another.

mod generalizer;
mod line;
pub mod line_kind;
mod line_pattern;
mod module_names;
mod numbers;
mod selection;
mod twin;

#[cfg(test)]
mod tests;

pub use generalizer::Varying;
pub use line::{Line, patterns};
pub use line_pattern::escape;
pub use module_names::ModuleNames;
pub use numbers::{KeptNumbers, Roles};
pub use selection::{Printed, validator_error};
pub use twin::Twin;
