//! Decorations, modes, capabilities and extensions. Most of their rules are not in the grammar, so these moves ask.

use rustc_hash::FxHashSet;
use spirv::{AddressingModel, Capability, Decoration, MemoryModel, Op, StorageClass};

use super::{DELETE, part, part_chance, parts};
use crate::analysis::{Analysis, with_implied};
use crate::edit::{Edit, Move, Risk};
use crate::module::{Instruction, grammar};

pub fn decorations(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, global) in module.global_instructions() {
        if global.decoration().is_some() || global.op == Op::TypeForwardPointer {
            edits.push(DROP_DECORATION.at(at));
            let places =
                [Decoration::Location, Decoration::Binding, Decoration::DescriptorSet].map(|place| place as u32);
            let is_place = global.op == Op::Decorate && places.contains(&global.word(1));
            edits.extend((is_place && global.word(2) > 0).then(|| FIRST_PLACE.at(at)));
        } else if matches!(global.op, Op::GroupDecorate | Op::GroupMemberDecorate) {
            let groups = parts(global.ids().skip(1).count());
            edits.extend(groups.map(|number| DROP_TARGETS.at(at).number(number).chance(part_chance(number, 0.8))));
        }
    }
    edits
}

pub fn features(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    let opcodes: FxHashSet<Op> = module.instructions().map(|(_, each)| each.op).collect();
    let declared: Vec<(usize, u32)> = module.globals_of(Op::Capability).map(|(at, each)| (at, each.word(0))).collect();
    let mut seen = FxHashSet::default();
    let distinct: Vec<u32> =
        declared.iter().map(|(_, capability)| *capability).filter(|each| seen.insert(*each)).collect();
    seen.clear();
    for (at, capability) in declared {
        // This spares the validator most questions, and holds even where an earlier error blinds it.
        let suffices = |instead: Option<u32>| {
            let left = with_implied(distinct.iter().copied().filter(|other| *other != capability).chain(instead));
            let loses = |needed: &[Capability]| {
                needed.iter().any(|one| module.has_capability(*one))
                    && !needed.iter().any(|one| left.contains(&(*one as u32)))
            };
            !loses(&[Capability::Shader, Capability::Kernel])
                && !opcodes.iter().any(|op| loses(grammar::enabling_capabilities(*op)))
        };
        if !seen.insert(capability) || Capability::from_u32(capability).is_none() || suffices(None) {
            edits.push(DROP_CAPABILITY.at(at));
        }
        let weaker = grammar::implied_capabilities(capability).into_iter().map(|implied| implied as u32);
        edits.extend(
            weaker
                .filter(|implied| *implied < capability && suffices(Some(*implied)))
                .map(|implied| WEAKEN.at(at).number(implied)),
        );
    }
    for (at, global) in module.global_instructions() {
        match global.op {
            Op::Extension => edits.push(DROP_EXTENSION.at(at)),
            Op::ExecutionMode | Op::ExecutionModeId => edits.push(DROP_MODE.at(at)),
            Op::MemoryModel => {
                // The validator overlooks these in a logical module.
                let mut pointers = module.globals_of(Op::TypePointer);
                let has_addresses = pointers.any(|(_, ty)| ty.word(0) == StorageClass::PhysicalStorageBuffer as u32);
                edits.extend(
                    (global.word(0) != AddressingModel::Logical as u32 && !has_addresses).then(|| LOGICAL.at(at)),
                );
                edits.extend((global.word(1) == MemoryModel::Vulkan as u32).then(|| PLAIN_MEMORY.at(at)));
            }
            _ => {}
        }
    }
    edits
}

static DROP_DECORATION: Move = Move::new("drop a decoration", 0.8, Risk::Asks, DELETE);
static DROP_CAPABILITY: Move = Move::new("drop a capability", 0.95, Risk::Asks, DELETE);
static DROP_EXTENSION: Move = Move::new("drop an extension", 0.95, Risk::Asks, DELETE);
static DROP_MODE: Move = Move::new("drop a mode", 0.78, Risk::Asks, DELETE);

static FIRST_PLACE: Move = Move::new("use location or binding 0", 0.79, Risk::Asks, |draft, site| {
    draft.set_operand(site.at, 2, 0);
    Some(())
});

static DROP_TARGETS: Move = Move::new("drop targets of a group", 0.8, Risk::Asks, |draft, site| {
    let instruction = &draft.base[site.at];
    let count = instruction.ids().count() - 1;
    let (words_per_target, chosen) = ((instruction.operands.len() - 1) / count, part(count, site.number));
    if chosen.len() == count {
        return DELETE(draft, site);
    }
    draft.replace(site.at, instruction.without(|at| at > 0 && chosen.contains(&((at - 1) / words_per_target))));
    Some(())
});

static WEAKEN: Move = Move::new("weaken a capability", 0.9, Risk::Asks, |draft, site| {
    draft.set_operand(site.at, 0, site.number);
    Some(())
});

static LOGICAL: Move = Move::new("use logical addressing", 0.8, Risk::Asks, |draft, site| {
    draft.set_operand(site.at, 0, AddressingModel::Logical as u32);
    Some(())
});

/// The validator wants the Vulkan memory model and its capabilities together or not at all.
static PLAIN_MEMORY: Move = Move::new("use the plain memory model", 0.8, Risk::Asks, |draft, site| {
    draft.set_operand(site.at, 1, MemoryModel::GLSL450 as u32);
    let bound_to_it = [Capability::VulkanMemoryModel as u32, Capability::VulkanMemoryModelDeviceScope as u32];
    super::delete_where(draft, |each: &Instruction| each.op == Op::Capability && bound_to_it.contains(&each.word(0)))
});
