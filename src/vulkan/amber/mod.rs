//! A pipeline and its data as an AmberScript, the form in which driver teams and the conformance suite take tests.

mod buffers;
mod expectations;
mod features;
mod graphics;
mod layouts;
mod numbers;
mod resources;
mod sections;
mod shaders;
#[cfg(test)]
mod tests;

pub use sections::AmberScript;

use anyhow::Result;

use super::blueprint::{Blueprint, PipelineKind, VertexRecord};
use crate::cancel::Cancel;
use crate::data::{Allowed, DataOptions, Expected};
use sections::ScriptSections;

/// The script that builds and runs what [`super::run`] does, and then checks the expected values if there are any.
pub fn script(
    modules: &[&[u8]],
    options: &DataOptions,
    build_only: bool,
    expected: Option<&Expected>,
    cancel: &Cancel,
) -> Result<AmberScript> {
    let mut blueprint = Blueprint::new(modules, options)?;
    let mut expected = expected.cloned().unwrap_or_default();
    // Amber cannot see a vertex's outputs either, so they go into a buffer as they do in a run.
    if expected.outputs.values().flatten().any(|allowed| *allowed != Allowed::Any)
        && let Some(record) = blueprint.lone_stage().and_then(VertexRecord::of)
    {
        expected.buffers.insert(record.binding, record.allowed_words(&std::mem::take(&mut expected.outputs)));
        blueprint = Blueprint::new(&[modules[0], &record.recorder], options)?;
    }
    let mut script = ScriptSections::default();
    features::request(&mut script, &blueprint);
    shaders::attach(&mut script, &blueprint, cancel)?;
    resources::bind(&mut script, &blueprint, &expected);
    match &blueprint.drawing {
        Some(drawing) => graphics::draw(&mut script, drawing, &expected),
        None if blueprint.kind == PipelineKind::Compute => {
            let [x, y, z] = blueprint.data.groups;
            script.pipeline_kind = Some("compute");
            if let Some(size) = expected.subgroup_size {
                features::require_subgroup_size(&mut script, size);
            }
            script.runs.push(format!("RUN pipeline {x} {y} {z}"));
        }
        None => script.gap("no rays are traced, so the script only holds the shaders"),
    }
    if build_only && script.pipeline_kind.is_some() {
        script.gap("Amber builds a pipeline only to run it, so the script does both");
    }
    if let Some(obstacle) = &blueprint.obstacle {
        script.gap(format!("{obstacle}, so only the building of the pipeline is as it should be"));
    }
    Ok(script.finish())
}
