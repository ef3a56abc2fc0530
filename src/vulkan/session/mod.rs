//! Builds a blueprint on a device, and runs it once.
//!
//! Nothing is ever destroyed, so every handle stays valid. That, and create infos that borrow what they point to, is
//! what makes the Vulkan calls in these files sound.

mod buffers;
mod commands;
mod descriptors;
mod graphics;
mod images;
mod open_device;
mod pipelines;
mod render_pass;

use ash::vk;

use super::blueprint::{Blueprint, PipelineKind};
use super::device::{Adapter, check_limits};
use super::error::{RunError, lacking};
use crate::data::Outputs;
use commands::Commands;
use descriptors::{BoundSets, SetLayouts};
use open_device::OpenDevice;
use pipelines::CompiledStages;
use render_pass::RenderPass;

pub fn execute(adapter: &Adapter, blueprint: &Blueprint, build_only: bool) -> Result<Outputs, RunError> {
    let device = OpenDevice::new(adapter, blueprint)?;
    let layouts = SetLayouts::new(&device, blueprint, check_limits(adapter, blueprint)?)?;
    let stages = CompiledStages::new(&device, blueprint)?;
    let pass = blueprint.drawing.as_ref().map(|drawing| RenderPass::new(&device, blueprint, drawing)).transpose()?;
    let pipeline = match &pass {
        Some(pass) => graphics::pipeline(&device, &stages, layouts.pipeline, pass)?,
        None if blueprint.kind == PipelineKind::Compute => pipelines::compute(&device, &stages, layouts.pipeline)?,
        None => pipelines::ray_tracing(&device, &stages, layouts.pipeline)?,
    };
    if build_only {
        return Ok(Outputs::default());
    }
    if let Some(obstacle) = blueprint.obstacle {
        return lacking(format!("its pipeline was built, but {obstacle}; add --build-only, or use your own command"));
    }

    let commands = Commands::begin(&device)?;
    let sets = BoundSets::new(&commands, blueprint, &layouts)?;
    let mut outputs = Outputs::default();
    match &pass {
        Some(pass) => {
            let canvas = pass.canvas(&commands, &sets.views)?;
            sets.bind(&commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            graphics::draw(&commands, pass, &canvas, blueprint.data.groups)?;
            canvas.copy_out(&commands);
            commands.run()?;
            outputs.outputs = canvas.read();
        }
        None => {
            sets.bind(&commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            let [x, y, z] = blueprint.data.groups;
            unsafe { device.cmd_dispatch(commands.handle, x, y, z) };
            commands.run()?;
        }
    }
    outputs.buffers = sets.read_storage_buffers();
    Ok(outputs)
}
