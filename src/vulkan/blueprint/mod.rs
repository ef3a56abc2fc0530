//! All about a pipeline that follows from its modules and data, whatever the device.

mod bindings;
mod drawing;
mod stages;
#[cfg(test)]
mod tests;
mod vertex_record;

pub use bindings::{BoundImage, BoundResource};
pub use drawing::Drawing;
pub use stages::{PipelineKind, ShaderStage, stage_flag};
pub use vertex_record::VertexRecord;

use std::collections::BTreeMap;

use super::error::{RunError, lacking};
use crate::analysis::interface::{Binding, Interface};
use crate::data::{DataOptions, RunData};

pub struct Blueprint {
    pub kind: PipelineKind,
    /// The user's and their partners, in the order in which they run.
    pub stages: Vec<ShaderStage>,
    pub bindings: BTreeMap<Binding, BoundResource>,
    /// For a graphics pipeline.
    pub drawing: Option<Drawing>,
    pub data: RunData,
    /// Why the pipeline can only be built, if that is so.
    pub obstacle: Option<String>,
}

impl Blueprint {
    pub fn new(modules: &[&[u8]], options: &DataOptions) -> Result<Self, RunError> {
        let mut given = Vec::new();
        let mut entry = options.entry.as_deref();
        for module in modules {
            given.push(ShaderStage::new(module, entry.take(), &options.specializations)?);
        }
        let Some(first) = given.first() else { return lacking("no module was given") };
        let kind = PipelineKind::of(first.interface.stage)?;
        let data = RunData::new(&Vec::from_iter(given.iter().map(|stage| &stage.interface)), options)?;
        let stages = stages::complete(kind, given, &data)?;

        let bindings = bindings::gather(&stages, &data)?;
        let drawing = match kind {
            PipelineKind::Graphics => Some(Drawing::new(&stages, &data)?),
            PipelineKind::Compute | PipelineKind::RayTracing => None,
        };
        let obstacle = if kind == PipelineKind::RayTracing {
            Some("no rays are traced")
        } else {
            bindings.values().find_map(|resource| resource.obstacle)
        };
        Ok(Self { kind, stages, bindings, drawing, data, obstacle: obstacle.map(str::to_owned) })
    }

    /// The user's stage, if there is only one.
    pub fn lone_stage(&self) -> Option<&Interface> {
        let mut given = self.stages.iter().filter(|stage| !stage.is_partner);
        given.next().filter(|_| given.next().is_none()).map(|stage| &stage.interface)
    }
}
