//! Builds a blueprint on a device, and runs it once.
//!
//! Nothing is ever destroyed, so every handle stays valid. That, and create infos that borrow what they point to, is
//! what makes the Vulkan calls in these files sound.

mod bound_data;
mod buffers;
mod commands;
mod descriptors;
mod graphics;
mod images;
mod open_device;
mod pipelines;
mod render_pass;

use std::time::Duration;

use ash::vk;

use super::blueprint::{Blueprint, PipelineKind};
use super::device::{Adapter, SubgroupSize, check_limits};
use super::error::{RunError, lacking};
use crate::data::Outputs;
use bound_data::BoundData;
use commands::Commands;
use descriptors::SetLayouts;
use open_device::OpenDevice;
use pipelines::CompiledStages;
use render_pass::RenderPass;

/// Windows and Linux may stop a shader on a GPU after two seconds, and then go on as if it had finished.
const TRUSTED_TIME: Duration = Duration::from_millis(1500);

pub fn execute(adapter: &Adapter, blueprint: &Blueprint, build_only: bool) -> Result<Outputs, RunError> {
    let device = OpenDevice::new(adapter, blueprint)?;
    let layouts = SetLayouts::new(&device, blueprint, check_limits(adapter, blueprint)?)?;
    let stages = CompiledStages::new(&device, blueprint)?;
    let pass = blueprint.drawing.as_ref().map(|drawing| RenderPass::new(&device, blueprint, drawing)).transpose()?;
    let pipeline = match &pass {
        Some(pass) => graphics::pipeline(&device, &stages, layouts.pipeline, pass)?,
        None if blueprint.kind == PipelineKind::Compute => {
            let size = SubgroupSize::of(adapter, &blueprint.stages[0].interface);
            pipelines::compute(&device, &stages, layouts.pipeline, size)?
        }
        None => pipelines::ray_tracing(&device, &stages, layouts.pipeline)?,
    };
    if build_only {
        return Ok(Outputs::default());
    }
    if let Some(obstacle) = &blueprint.obstacle {
        return lacking(format!("its pipeline was built, but {obstacle}; add --build-only, or use your own command"));
    }

    let commands = Commands::begin(&device)?;
    let data = BoundData::new(&commands, blueprint, &layouts)?;
    let mut canvas = None;
    match &pass {
        Some(pass) => {
            let canvas = canvas.insert(pass.canvas(&commands, &data.views())?);
            data.bind(&commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            graphics::draw(&commands, pass, canvas, blueprint.data.groups)?;
            canvas.copy_out(&commands);
        }
        None => {
            data.bind(&commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            let [x, y, z] = blueprint.data.groups;
            unsafe { device.cmd_dispatch(commands.handle, x, y, z) };
        }
    }
    data.copy_out(&commands);
    let time = commands.run()?;
    let mut outputs = Outputs { outputs: canvas.map(|canvas| canvas.read()).unwrap_or_default(), ..data.read() };
    if adapter.is_gpu() && time > TRUSTED_TIME {
        eprintln!("note: the GPU took so long that the system may have stopped the shader, so all words are null");
        let Outputs { buffers, outputs, images, .. } = &mut outputs;
        buffers.values_mut().chain(outputs.values_mut()).chain(images.values_mut()).for_each(|words| words.fill(None));
    }
    Ok(outputs)
}
