//! What one stage asks of a device.

use ash::vk::SubgroupFeatureFlags;
use spirv::{Capability, ExecutionMode, ExecutionModel, Op};

use super::entries::Enabler;
use super::tables::{enabler, renamed_extension};
use crate::analysis::interface::Interface;
use crate::analysis::with_implied;
use crate::module::{Instruction, Module, Version};
use crate::vulkan::error::{RunError, lacking};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    /// Any one of these.
    Feature(&'static [&'static str]),
    Extension(String),
    /// In the stage of the module that asks.
    Subgroup(SubgroupFeatureFlags),
    FloatControl {
        mode: ExecutionMode,
        bits: u32,
    },
    Spirv(Version),
}

#[derive(Clone, Debug)]
pub struct Demand {
    pub need: Need,
    /// What the module has that asks for it, as in "the capability Float64".
    pub cause: String,
}

/// What the module's version, capabilities and extensions ask for.
pub fn declared_demands(module: &Module) -> Result<Vec<Demand>, RunError> {
    let version = module.header.version();
    let mut demands = vec![Demand { need: Need::Spirv(version), cause: format!("SPIR-V {version}") }];
    let with_op = |op| module.instructions.iter().filter(move |instruction| instruction.op == op);

    let mut capabilities = Vec::from_iter(with_implied(with_op(Op::Capability).flat_map(Instruction::operand_words)));
    capabilities.sort_unstable();
    for number in capabilities {
        let capability = Capability::from_u32(number);
        let name = capability.map_or(number.to_string(), |capability| format!("{capability:?}"));
        let need = match capability.and_then(enabler) {
            None => {
                return lacking(format!("no Vulkan pipeline is known for the capability {name}; use your own command"));
            }
            Some(Enabler::Always) => continue,
            Some(Enabler::Feature(features)) => Need::Feature(features),
            Some(Enabler::Extension(name)) => Need::Extension(name.into()),
            Some(Enabler::Subgroup(operations)) => Need::Subgroup(operations),
        };
        demands.push(Demand { need, cause: format!("the capability {name}") });
    }
    for name in with_op(Op::Extension).map(Instruction::first_text) {
        let extension = renamed_extension(&name).map_or_else(|| name.replacen("SPV_", "VK_", 1), str::to_owned);
        demands.push(Demand { need: Need::Extension(extension), cause: format!("the extension {name:?}") });
    }
    Ok(demands)
}

/// What the entry point asks for besides.
pub fn entry_demands(module: &Module, interface: &Interface) -> Result<Vec<Demand>, RunError> {
    refuse_holes(module, interface)?;
    let mut demands = Vec::new();
    for (&mode, operands) in &interface.modes {
        use ExecutionMode::*;
        let need = match (mode, &operands[..]) {
            (
                DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ,
                &[bits],
            ) => Need::FloatControl { mode, bits },
            (LocalSizeId, _) => Need::Feature(&["maintenance4"]),
            _ => continue,
        };
        demands.push(Demand { need, cause: format!("the execution mode {mode:?}") });
    }
    if interface.stage == ExecutionModel::TaskEXT {
        demands.push(Demand { need: Need::Feature(&["taskShader"]), cause: "a task shader".into() });
    }
    if interface.outputs.iter().any(|output| output.blend_index != 0) {
        demands.push(Demand { need: Need::Feature(&["dualSrcBlend"]), cause: "an output with Index 1".into() });
    }
    Ok(demands)
}

/// Some versions of the validator let these pass, but a driver need not survive them.
fn refuse_holes(module: &Module, interface: &Interface) -> Result<(), RunError> {
    if interface.workgroup_size.is_some_and(|size| size.contains(&0)) {
        return lacking("its workgroup has no invocations; give each dimension a size of at least 1");
    }
    if !interface.uniforms.is_empty() {
        return lacking("it has uniforms outside of a block, which only OpenGL has; compile it for Vulkan");
    }
    if module.instructions.iter().any(Instruction::lacks_level_of_detail) {
        return lacking("it samples at an explicit level of detail with neither Lod nor Grad; add one of them");
    }
    Ok(())
}
