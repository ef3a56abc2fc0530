//! The entry points of a module, and the names by which a user picks one.

use rustc_hash::FxHashSet;
use spirv::ExecutionModel;

use crate::module::view::OpEntryPoint;
use crate::module::{Id, Instruction};

pub struct EntryPoint {
    pub name: String,
    pub function: Id,
    pub stage: ExecutionModel,
    pub variables: Vec<Id>,
}

impl EntryPoint {
    pub fn of(instruction: &Instruction) -> Option<Self> {
        let OpEntryPoint { model, function } = OpEntryPoint::of(instruction)?;
        let (name, variables) = (instruction.first_text(), instruction.mentions().skip(1).collect());
        Some(Self { name, function, stage: ExecutionModel::from_u32(model)?, variables })
    }

    pub fn all(instructions: &[Instruction]) -> impl Iterator<Item = Self> {
        instructions.iter().filter_map(Self::of)
    }

    /// The text that picks each entry point: its name, and its stage too if an earlier one has that name.
    pub fn choices(instructions: &[Instruction]) -> Vec<String> {
        let mut seen = FxHashSet::default();
        let choice = |Self { name, stage, .. }| {
            if seen.insert(name.clone()) { name } else { format!("{name}:{}", stage_words(stage)[0]) }
        };
        Self::all(instructions).map(choice).collect()
    }

    /// Whether the text is its name, or its name and stage as `NAME:STAGE`.
    pub fn is_named(&self, text: &str) -> bool {
        let is_stage = |word: &str| {
            stage_words(self.stage).contains(&word) || word.eq_ignore_ascii_case(&format!("{:?}", self.stage))
        };
        text == self.name || text.rsplit_once(':').is_some_and(|(name, stage)| name == self.name && is_stage(stage))
    }
}

/// What compilers call a stage, starting with glslang's file extension.
fn stage_words(stage: ExecutionModel) -> &'static [&'static str] {
    use ExecutionModel::*;
    match stage {
        Vertex => &["vert"],
        TessellationControl => &["tesc", "hull"],
        TessellationEvaluation => &["tese", "domain"],
        Geometry => &["geom"],
        Fragment => &["frag", "pixel"],
        GLCompute => &["comp", "compute"],
        Kernel => &["kernel"],
        TaskNV | TaskEXT => &["task", "amplification"],
        MeshNV | MeshEXT => &["mesh"],
        RayGenerationKHR => &["rgen", "raygeneration"],
        IntersectionKHR => &["rint", "intersection"],
        AnyHitKHR => &["rahit", "anyhit"],
        ClosestHitKHR => &["rchit", "closesthit"],
        MissKHR => &["rmiss", "miss"],
        CallableKHR => &["rcall", "callable"],
    }
}
