//! The stages of a script.

use anyhow::Result;
use spirv::{ExecutionModel, Op};

use super::numbers::ROW;
use super::sections::ScriptSections;
use crate::cancel::Cancel;
use crate::module::Module;
use crate::tools::assembler;
use crate::vulkan::blueprint::{Blueprint, ShaderStage};

pub fn attach(script: &mut ScriptSections, blueprint: &Blueprint, cancel: &Cancel) -> Result<()> {
    for (index, stage) in blueprint.stages.iter().enumerate() {
        let kind = shader_type(stage.interface.stage);
        let name = if stage.is_partner { format!("generated_{kind}") } else { format!("shader_{index}") };
        let mut module = stage.module.clone();
        let entry = nameable_entry(&mut module, &stage.interface.name);
        script.shaders.push(format!("SHADER {kind} {name} {}\nEND", source(&module, cancel)?));
        let entry = if entry == "main" { String::new() } else { format!(" ENTRY_POINT {entry}") };
        let specializations = specializations(script, stage);
        script.pipeline.push(format!("ATTACH {name}{entry}{specializations}"));
    }
    Ok(())
}

fn shader_type(stage: ExecutionModel) -> &'static str {
    match stage {
        ExecutionModel::GLCompute => "compute",
        ExecutionModel::Vertex => "vertex",
        ExecutionModel::TessellationControl => "tessellation_control",
        ExecutionModel::TessellationEvaluation => "tessellation_evaluation",
        ExecutionModel::Geometry => "geometry",
        ExecutionModel::Fragment => "fragment",
        ExecutionModel::RayGenerationKHR => "ray_generation",
        ExecutionModel::IntersectionKHR => "intersection",
        ExecutionModel::AnyHitKHR => "any_hit",
        ExecutionModel::ClosestHitKHR => "closest_hit",
        ExecutionModel::MissKHR => "miss",
        ExecutionModel::CallableKHR => "callable",
        _ => "multi",
    }
}

/// Amber can only name an entry point by an identifier. Any other name, such as the empty one, is replaced.
fn nameable_entry(module: &mut Module, name: &str) -> String {
    let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !name.eq_ignore_ascii_case("nan");
    if is_identifier {
        return name.to_owned();
    }
    let mut entry_points: Vec<_> =
        module.instructions.iter_mut().filter(|global| global.op == Op::EntryPoint).collect();
    let mut new_name = "main".to_owned();
    while entry_points.iter().any(|entry_point| entry_point.first_text() == new_name) {
        new_name.push('_');
    }
    for entry_point in entry_points.iter_mut().filter(|entry_point| entry_point.first_text() == name) {
        let old_name = entry_point.texts().next();
        if let Some(old_name) = old_name {
            **entry_point = entry_point.with_text(&old_name, new_name.as_bytes());
        }
    }
    new_name
}

/// The format and the text of a shader.
fn source(module: &Module, cancel: &Cancel) -> Result<String> {
    let bytes = module.to_bytes();
    let assembly = assembler::statements(&bytes, &assembler::Assembler::default(), cancel)?.join("\n");
    // Amber ends a shader at the first END, even inside a name or a string.
    if !assembly.contains("END") {
        return Ok(format!("SPIRV-ASM TARGET_ENV spv{}\n{assembly}", module.header.version()));
    }
    let row = |row: &[u8]| row.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(" ");
    let rows: Vec<String> = bytes.chunks(ROW).map(row).collect();
    Ok(format!("SPIRV-HEX TARGET_ENV spv{}\n{}", module.header.version(), rows.join("\n")))
}

fn specializations(script: &mut ScriptSections, stage: &ShaderStage) -> String {
    let mut text = String::new();
    for constant in &stage.interface.spec_constants {
        match constant.given {
            Some(bits) if constant.scalar.bits == 32 => {
                text += &format!(" SPECIALIZE {} AS uint32 {bits}", constant.spec_id)
            }
            Some(_) => {
                script.gap(format!("Amber specializes only 32 bits, so SpecId {} keeps its default", constant.spec_id))
            }
            None => {}
        }
    }
    text
}
