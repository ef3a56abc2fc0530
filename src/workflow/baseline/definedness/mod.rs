//! Where the evaluator comes into a reduction: in the choice of data, as a gate, and in the word on the result.

mod blame;
mod data;
mod gate;

pub use blame::check_blame;
pub use data::{describe_data, on_each_data, options_of};
pub use gate::{ModuleGuard, guard};
