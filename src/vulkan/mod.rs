//! A pipeline for a module, on a driver.
//!
//! A `Blueprint` says what to build, with no device at hand. `session` builds and runs it, and `amber` writes it out.

pub mod amber;
mod blueprint;
mod device;
mod error;
mod formats;
mod needs;
mod observe;
mod partner;
mod session;

pub use device::{DeviceChoice, DeviceDescription};
pub use error::{NO_SETUP, RunError};

use crate::cancel::Cancel;
use crate::data::{DataOptions, Outputs};
use crate::evaluate;
use blueprint::{Blueprint, VertexRecord};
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
    let mut blueprint = Blueprint::new(modules, options)?;
    if !choice.build_only && blueprint.obstacle.is_none() {
        blueprint.obstacle = doubt_about_addresses(modules, &blueprint, options);
    }
    let mut outputs = session::execute(&adapter, &blueprint, choice.build_only).map_err(device::explain)?;
    if let (Some(stage), false) = (blueprint.lone_stage(), choice.build_only) {
        outputs.subgroups = observe::subgroups(&adapter, stage);
        if let Some(record) = VertexRecord::of(stage) {
            outputs.outputs =
                observe::vertex_outputs(&adapter, modules[0], &record, options).map_err(device::explain)?;
        }
    }
    Ok(Executed { device: adapter.name, outputs })
}

/// A shader can make an address of any number, and a crash through such a one would be no fault of the driver's.
fn doubt_about_addresses(modules: &[&[u8]], blueprint: &Blueprint, options: &DataOptions) -> Option<String> {
    if !blueprint.stages.iter().any(|stage| stage.interface.uses_addresses) {
        return None;
    }
    let further = DataOptions { entry: None, ..options.clone() };
    let reason = modules.iter().enumerate().find_map(|(index, module)| {
        match evaluate::run(module, if index == 0 { options } else { &further }, &Cancel::new()) {
            Ok(run) => run.first_guess,
            Err(error) => Some(error.to_string()),
        }
    })?;
    Some(format!("its buffer addresses are not known to be safe, since {reason}"))
}

/// Fails unless the device can be opened, since every shader would otherwise seem to be at fault.
pub fn describe_device(choice: &DeviceChoice) -> Result<DeviceDescription, RunError> {
    let adapter = Adapter::choose(choice)?;
    device::open(&adapter, &[], 0)?;
    Ok(adapter.describe())
}
