//! A pipeline for a module, on a driver.
//!
//! A `Blueprint` says what to build, with no device at hand. `session` builds and runs it, and `amber` writes it out.

pub mod amber;
mod blueprint;
mod device;
mod error;
mod formats;
mod needs;
mod partner;
mod session;

pub use device::{DeviceChoice, DeviceDescription};
pub use error::RunError;

use crate::data::{DataOptions, Outputs};
use blueprint::Blueprint;
use device::Adapter;

pub struct Executed {
    pub device: String,
    pub outputs: Outputs,
}

/// Builds a pipeline with these modules as its stages, and dispatches or draws once.
///
/// This is for a process that ends afterwards: a driver may crash or hang in it, and nothing is torn down.
pub fn run(modules: &[&[u8]], options: &DataOptions, choice: &DeviceChoice) -> Result<Executed, RunError> {
    device::switch_caches_off();
    let adapter = Adapter::choose(choice)?;
    let blueprint = Blueprint::new(modules, options)?;
    let outputs = session::execute(&adapter, &blueprint, choice.build_only)?;
    Ok(Executed { device: adapter.name, outputs })
}

pub fn describe_device(choice: &DeviceChoice) -> Result<DeviceDescription, RunError> {
    Ok(Adapter::choose(choice)?.describe())
}
