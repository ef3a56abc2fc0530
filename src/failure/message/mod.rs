//! The lines of a tool's output that tell one failure from another.

mod line;
pub(super) mod line_kind;
mod module_names;
mod selection;

#[cfg(test)]
mod tests;

pub use line::{Line, Varying, escape, patterns};
pub use module_names::ModuleNames;
pub use selection::{Printed, validator_error};
