//! The stages of a pipeline: the user's, and the partners that it needs around them.

use std::collections::BTreeMap;

use ash::vk::ShaderStageFlags;
use spirv::ExecutionModel::{self, *};

use crate::analysis::interface::{Interface, SpecValue};
use crate::data::RunData;
use crate::module::Module;
use crate::vulkan::error::{RunError, lacking};
use crate::vulkan::needs::{Demand, declared_demands, entry_demands};
use crate::vulkan::partner::Partner;

/// A compiler spends many bytes on each element of a value, so a larger one can take all of the machine's memory.
const VALUE_LIMIT_MIB: u64 = 16;

const GRAPHICS_ORDER: [ExecutionModel; 7] =
    [Vertex, TessellationControl, TessellationEvaluation, Geometry, TaskEXT, MeshEXT, Fragment];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PipelineKind {
    Compute,
    Graphics,
    RayTracing,
}

impl PipelineKind {
    pub fn of(stage: ExecutionModel) -> Result<Self, RunError> {
        match stage {
            GLCompute => Ok(Self::Compute),
            _ if GRAPHICS_ORDER.contains(&stage) => Ok(Self::Graphics),
            _ if !stage_flag(stage).is_empty() => Ok(Self::RayTracing),
            _ => lacking(format!("no Vulkan pipeline is known for the stage {stage:?}; use your own command")),
        }
    }
}

/// Empty for a stage that is not built here.
pub fn stage_flag(stage: ExecutionModel) -> ShaderStageFlags {
    match stage {
        GLCompute => ShaderStageFlags::COMPUTE,
        Vertex => ShaderStageFlags::VERTEX,
        TessellationControl => ShaderStageFlags::TESSELLATION_CONTROL,
        TessellationEvaluation => ShaderStageFlags::TESSELLATION_EVALUATION,
        Geometry => ShaderStageFlags::GEOMETRY,
        Fragment => ShaderStageFlags::FRAGMENT,
        TaskEXT => ShaderStageFlags::TASK_EXT,
        MeshEXT => ShaderStageFlags::MESH_EXT,
        RayGenerationKHR => ShaderStageFlags::RAYGEN_KHR,
        IntersectionKHR => ShaderStageFlags::INTERSECTION_KHR,
        AnyHitKHR => ShaderStageFlags::ANY_HIT_KHR,
        ClosestHitKHR => ShaderStageFlags::CLOSEST_HIT_KHR,
        MissKHR => ShaderStageFlags::MISS_KHR,
        CallableKHR => ShaderStageFlags::CALLABLE_KHR,
        Kernel | TaskNV | MeshNV => ShaderStageFlags::empty(),
    }
}

pub struct ShaderStage {
    pub module: Module,
    pub interface: Interface,
    pub demands: Vec<Demand>,
    pub is_partner: bool,
}

impl ShaderStage {
    pub fn new(bytes: &[u8], entry: Option<&str>, values: &BTreeMap<u32, SpecValue>) -> Result<Self, RunError> {
        let module = Module::parse(bytes).map_err(|error| RunError::Lacking(error.to_string()))?;
        // An unknown capability comes first, since it explains what else is wrong with the interface.
        let mut demands = declared_demands(&module)?;
        let interface = Interface::of(&module, entry, values)?;
        if interface.largest_value_bytes > VALUE_LIMIT_MIB << 20 {
            return lacking(format!(
                "a value or local variable is past the limit of {VALUE_LIMIT_MIB} MiB; shorten its arrays"
            ));
        }
        demands.extend(entry_demands(&module, &interface)?);
        Ok(Self { module, interface, demands, is_partner: false })
    }

    fn partner(partner: &Partner) -> Result<Self, RunError> {
        Ok(Self { is_partner: true, ..Self::new(&partner.module(), None, &BTreeMap::new())? })
    }
}

/// Puts the user's stages in order, and adds those that are missing.
pub fn complete(kind: PipelineKind, mut given: Vec<ShaderStage>, data: &RunData) -> Result<Vec<ShaderStage>, RunError> {
    let models: Vec<ExecutionModel> = given.iter().map(|stage| stage.interface.stage).collect();
    for (index, &model) in models.iter().enumerate() {
        let repeats = kind != PipelineKind::RayTracing && models[..index].contains(&model);
        if repeats || PipelineKind::of(model)? != kind {
            return lacking(format!(
                "the stages {models:?} make no pipeline; give --with other stages of the same pipeline"
            ));
        }
    }
    match kind {
        PipelineKind::Graphics => return complete_graphics(given, &models, data),
        PipelineKind::RayTracing if !models.contains(&RayGenerationKHR) => {
            given.push(ShaderStage::partner(&Partner { stage: RayGenerationKHR, before: None, after: None, data })?);
        }
        PipelineKind::Compute | PipelineKind::RayTracing => {}
    }
    Ok(given)
}

fn complete_graphics(
    mut stages: Vec<ShaderStage>,
    given: &[ExecutionModel],
    data: &RunData,
) -> Result<Vec<ShaderStage>, RunError> {
    let has_any = |models: &[ExecutionModel]| models.iter().any(|model| given.contains(model));
    let has_meshes = has_any(&[TaskEXT, MeshEXT]);
    if has_meshes && has_any(&[Vertex, TessellationControl, TessellationEvaluation, Geometry]) {
        return lacking(format!("the stages {given:?} make no pipeline; a mesh pipeline has no vertex stages"));
    }
    let mut order = GRAPHICS_ORDER.to_vec();
    order.retain(|model| match model {
        Vertex => !has_meshes,
        TessellationControl | TessellationEvaluation => has_any(&[TessellationControl, TessellationEvaluation]),
        MeshEXT => has_meshes,
        Fragment => true,
        optional => given.contains(optional),
    });

    let mut partners = Vec::new();
    let users = |position: usize| {
        let model = *order.get(position)?;
        stages.iter().map(|stage| &stage.interface).find(|interface| interface.stage == model)
    };
    for (position, &stage) in order.iter().enumerate() {
        if !given.contains(&stage) {
            let (before, after) = (position.checked_sub(1).and_then(users), users(position + 1));
            partners.push(ShaderStage::partner(&Partner { stage, before, after, data })?);
        }
    }
    stages.extend(partners);
    stages.sort_by_key(|stage| order.iter().position(|model| *model == stage.interface.stage));
    Ok(stages)
}
