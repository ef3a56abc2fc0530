//! A shader as a pipeline sees it: stages, descriptors, inputs and outputs.

mod descriptors;
mod entry_points;
mod error;
mod globals;
mod stage_variables;
mod static_use;

pub use super::declarations::{
    ImageType, MatrixLayout, ScalarKind, ScalarType, Shape, SpecConstant, SpecValue, TypeLayout,
};
pub use descriptors::{Binding, Descriptor, PushConstants, Resource, Uniform};
pub use entry_points::EntryPoint;
pub use error::InterfaceError;
pub use stage_variables::{Slot, SlotPlace, StageVariable};

use std::collections::BTreeMap;
use std::sync::Arc;

use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::declarations::Declarations;
use crate::analysis::definitions::words_of;
use crate::module::{Id, Module};
use globals::Globals;
use static_use::StaticUse;

/// One entry point, with its specialization constants applied.
#[derive(Clone, Debug)]
pub struct Interface {
    pub name: String,
    pub function: Id,
    pub stage: ExecutionModel,
    /// The operands of each execution mode, with constants in the place of their ids.
    pub modes: BTreeMap<ExecutionMode, Vec<u32>>,
    pub workgroup_size: Option<[u32; 3]>,
    /// The least that the workgroup's variables take.
    pub shared_bytes: u64,
    /// The least that the module's largest value, or variable of one invocation, takes.
    pub largest_value_bytes: u64,
    /// All that the module declares, in its order. Several variables may share a binding.
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Option<PushConstants>,
    /// Those that the code uses.
    pub uniforms: Vec<Uniform>,
    pub spec_constants: Vec<SpecConstant>,
    pub inputs: Vec<StageVariable>,
    pub outputs: Vec<StageVariable>,
    /// Whether the code handles buffer device addresses.
    pub uses_addresses: bool,
    /// Whether the code has an operation, a barrier or a built-in of subgroups.
    pub uses_subgroups: bool,
    pub declarations: Arc<Declarations>,
}

impl Interface {
    /// The interface of the entry point with this `NAME` or `NAME:STAGE`, or else of the first.
    pub fn of(
        module: &Module,
        entry: Option<&str>,
        specializations: &BTreeMap<u32, SpecValue>,
    ) -> Result<Self, InterfaceError> {
        let globals = Globals::new(module, specializations);
        let entry_point = globals.entry_point(entry)?;
        let static_use = StaticUse::new(module, &globals, entry_point.function);
        let modes = execution_modes(&globals, entry_point.function);
        let stage_variables = |class| stage_variables::list(&globals, &static_use, &entry_point, class);
        Ok(Self {
            workgroup_size: built_in_workgroup_size(&globals).or_else(|| local_size(&modes)),
            modes,
            largest_value_bytes: largest_value_bytes(module, &globals),
            shared_bytes: shared_bytes(&globals, &static_use),
            descriptors: descriptors::list(&globals, &static_use)?,
            push_constants: descriptors::push_constants(&globals, &static_use)?,
            uniforms: descriptors::used_uniforms(&globals, &static_use),
            uses_subgroups: static_use.uses_subgroups,
            inputs: stage_variables(StorageClass::Input)?,
            outputs: stage_variables(StorageClass::Output)?,
            uses_addresses: static_use.uses_addresses,
            spec_constants: globals.declarations.spec_constants.clone(),
            declarations: Arc::new(globals.declarations),
            name: entry_point.name,
            function: entry_point.function,
            stage: entry_point.stage,
        })
    }

    /// The first operand of an execution mode.
    pub fn mode_operand(&self, mode: ExecutionMode) -> Option<u32> {
        self.modes.get(&mode)?.first().copied()
    }

    /// What a pointer points to.
    pub fn pointee(&self, pointer: &TypeLayout) -> Option<Arc<TypeLayout>> {
        self.declarations.pointee(pointer).cloned()
    }

    pub fn used_descriptors(&self) -> impl Iterator<Item = &Descriptor> {
        self.descriptors.iter().filter(|descriptor| descriptor.used)
    }
}

fn execution_modes(globals: &Globals, function: Id) -> BTreeMap<ExecutionMode, Vec<u32>> {
    let mut modes = BTreeMap::new();
    for instruction in globals.instructions.iter().filter(|instruction| instruction.is_mode()) {
        let [target, mode, ref operands @ ..] = words_of(instruction)[..] else { continue };
        let Some(mode) = ExecutionMode::from_u32(mode) else { continue };
        if target != function {
            continue;
        }
        let values = match instruction.op {
            Op::ExecutionModeId => operands.iter().filter_map(|id| globals.declarations.number(*id)).collect(),
            _ => operands.to_vec(),
        };
        modes.insert(mode, values);
    }
    modes
}

/// The constant that is decorated as the workgroup size, which overrides the execution mode.
fn built_in_workgroup_size(globals: &Globals) -> Option<[u32; 3]> {
    let is_size = |id: &Id| globals.decoration(*id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32);
    let sizes = globals.instructions.iter().filter_map(|each| each.id).filter(is_size);
    let size = sizes.filter_map(|id| globals.declarations.constant(id)).next()?;
    let along = |axis| size.part(axis)?.bits()?.try_into().ok();
    Some([along(0)?, along(1)?, along(2)?])
}

fn local_size(modes: &BTreeMap<ExecutionMode, Vec<u32>>) -> Option<[u32; 3]> {
    let size = modes.get(&ExecutionMode::LocalSize).or_else(|| modes.get(&ExecutionMode::LocalSizeId))?;
    size[..].try_into().ok()
}

fn shared_bytes(globals: &Globals, static_use: &StaticUse) -> u64 {
    let mut bytes: u64 = 0;
    for variable in globals.variables().filter(|variable| variable.class == StorageClass::Workgroup) {
        if let Some(layout) = globals.layout(variable.content)
            && static_use.used.contains(&variable.id)
        {
            bytes = match layout.shape {
                // Blocks all start at the same address.
                Shape::Struct { is_block: true, .. } => bytes.max(layout.packed_size),
                _ => bytes.saturating_add(layout.packed_size),
            };
        }
    }
    bytes
}

fn largest_value_bytes(module: &Module, globals: &Globals) -> u64 {
    let is_private =
        |class| matches!(StorageClass::from_u32(class), Some(StorageClass::Function | StorageClass::Private));
    let types = module.instructions.iter().filter_map(|instruction| match (instruction.op, instruction.leading()) {
        (Op::TypePointer, Some([class, pointee])) if is_private(class) => Some(pointee),
        _ => instruction.ty,
    });
    types.filter_map(|ty| globals.layout(Some(ty))).map(|layout| layout.packed_size).max().unwrap_or(0)
}
