//! Modes, capabilities, extensions and the memory model. Most of their rules are not in the grammar, so these moves ask.

use rustc_hash::FxHashSet;
use spirv::{AddressingModel, Capability, MemoryModel, Op, StorageClass};

use super::pass::DELETE;
use crate::analysis::{Analysis, with_implied};
use crate::edit::{Choice, Edit, Move, Risk};
use crate::module::grammar;
use crate::module::view::{OpCapability, OpMemoryModel};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = capabilities(module);
    for (at, global) in module.global_instructions() {
        if global.op == Op::Extension {
            edits.push(DROP_EXTENSION.at(at));
        } else if global.is_mode() {
            edits.push(DROP_MODE.at(at));
        } else if let Some(model) = OpMemoryModel::of(global) {
            if model.addressing != AddressingModel::Logical as u32 && !has_addresses(module) {
                edits.push(LOGICAL.at(at));
            }
            if model.memory == MemoryModel::Vulkan as u32 {
                edits.push(PLAIN_MEMORY.at(at));
            }
        }
    }
    edits
}

/// The validator overlooks these pointers in a logical module.
fn has_addresses(module: &Analysis) -> bool {
    let mut pointers = module.globals_of(Op::TypePointer).filter_map(|(_, ty)| module.pointer(ty.id?));
    pointers.any(|pointer| pointer.class == StorageClass::PhysicalStorageBuffer)
}

fn capabilities(module: &Analysis) -> Vec<Edit> {
    let opcodes: FxHashSet<Op> = module.instructions().map(|(_, each)| each.op).collect();
    let declarations = || module.global_instructions().filter_map(|(at, each)| Some((at, OpCapability::of(each)?)));
    let declared: FxHashSet<u32> = declarations().map(|(_, each)| each.capability).collect();
    // This spares the validator most questions, and holds even where an earlier error blinds it.
    let can_replace = |capability: u32, instead: Option<u32>| {
        let left = with_implied(declared.iter().copied().filter(|other| *other != capability).chain(instead));
        let loses_all_of = |needed: &[Capability]| {
            needed.iter().any(|one| module.has_capability(*one))
                && !needed.iter().any(|one| left.contains(&(*one as u32)))
        };
        !loses_all_of(&[Capability::Shader, Capability::Kernel])
            && !opcodes.iter().any(|op| loses_all_of(grammar::enabling_capabilities(*op)))
    };
    let mut edits = Vec::new();
    let mut seen = FxHashSet::default();
    for (at, OpCapability { capability }) in declarations() {
        let is_repeated = !seen.insert(capability);
        if is_repeated || Capability::from_u32(capability).is_none() || can_replace(capability, None) {
            edits.push(DROP_CAPABILITY.at(at));
        }
        for weaker in grammar::implied_capabilities(capability).into_iter().map(|implied| implied as u32) {
            if weaker < capability && can_replace(capability, Some(weaker)) {
                edits.push(WEAKEN.at(at).choosing(Choice::Word(weaker)));
            }
        }
    }
    edits
}

static DROP_CAPABILITY: Move = Move::new("drop a capability", 0.95, Risk::Asks, DELETE);
static DROP_EXTENSION: Move = Move::new("drop an extension", 0.95, Risk::Asks, DELETE);
static DROP_MODE: Move = Move::new("drop a mode", 0.78, Risk::Asks, DELETE);

static WEAKEN: Move = Move::new("weaken a capability", 0.9, Risk::Asks, |draft, site| {
    draft.set_operand(site.at, OpCapability::CAPABILITY, site.word()?);
    Some(())
});

static LOGICAL: Move = Move::new("use logical addressing", 0.8, Risk::Asks, |draft, site| {
    draft.set_operand(site.at, OpMemoryModel::ADDRESSING, AddressingModel::Logical as u32);
    Some(())
});

/// The validator wants the Vulkan memory model and its capabilities together or not at all.
static PLAIN_MEMORY: Move = Move::new("use the plain memory model", 0.8, Risk::Asks, |draft, site| {
    draft.set_operand(site.at, OpMemoryModel::MEMORY, MemoryModel::GLSL450 as u32);
    let bound_to_it = [Capability::VulkanMemoryModel as u32, Capability::VulkanMemoryModelDeviceScope as u32];
    draft.delete_where(|each| OpCapability::of(each).is_some_and(|found| bound_to_it.contains(&found.capability)));
    Some(())
});
