//! The lines of a tool's output that tell one failure from another.

mod line;
pub(super) mod line_kind;
mod module_names;
mod numbers;
mod selection;
mod twin;

#[cfg(test)]
mod tests;

pub use line::{Line, Varying, escape, patterns};
pub use module_names::ModuleNames;
pub use numbers::{KeptNumbers, Roles};
pub use selection::{Printed, validator_error};
pub use twin::Twin;
