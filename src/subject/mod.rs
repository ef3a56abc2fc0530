//! The thing under test: a command, a driver, or an optimizer with its passes.

mod amber_data;
mod data;
mod dependencies;
mod driver;
mod listing;
mod observation;
mod optimizer;
mod prepare;
pub mod printout;

pub use data::DataChoice;
pub use dependencies::Dependencies;
pub use driver::{DESCRIBE_DEVICE, Driver, describe_device};
pub use listing::listing;
pub use observation::{Conditions, Observation, Product, Subject};
pub use optimizer::{Optimizer, OptimizerPass};
