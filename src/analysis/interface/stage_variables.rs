//! The inputs and outputs of a stage, and the location of each of their scalars.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};

use super::entry_points::EntryPoint;
use super::error::InterfaceError;
use super::globals::{GlobalVariable, Globals};
use super::static_use::StaticUse;
use crate::analysis::declarations::{ScalarType, Shape, TypeLayout};
use crate::module::Id;

/// The most parts that one variable may have. Devices offer about 128 components in all.
const PART_LIMIT: usize = 4096;

#[derive(Clone, Debug)]
pub struct StageVariable {
    pub variable: Id,
    /// For one vertex, if the variable is an array with an element for each.
    pub layout: Arc<TypeLayout>,
    pub location: Option<u32>,
    pub component: Option<u32>,
    /// 1 for the second source of dual-source blending.
    pub blend_index: u32,
    pub patch: bool,
    pub per_primitive: bool,
    pub used: bool,
    /// One for each scalar of `layout`, in the order of declaration.
    pub slots: Vec<Slot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub scalar: ScalarType,
    pub place: SlotPlace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotPlace {
    /// A scalar of 64 bits takes the next component too.
    Location { location: u32, component: u32 },
    /// `index` counts the scalars of the built-in.
    BuiltIn { built_in: BuiltIn, index: u32 },
}

impl StageVariable {
    pub fn is_built_in(&self) -> bool {
        self.slots.iter().any(|slot| matches!(slot.place, SlotPlace::BuiltIn { .. }))
    }
}

pub fn list(
    globals: &Globals,
    static_use: &StaticUse,
    entry: &EntryPoint,
    class: StorageClass,
) -> Result<Vec<StageVariable>, InterfaceError> {
    let mut variables = Vec::new();
    let mut seen = FxHashSet::default();
    for id in &entry.variables {
        if let Some(variable) = globals.definition(*id).and_then(|definition| globals.as_variable(definition))
            && variable.class == class
            && seen.insert(*id)
        {
            let used = static_use.used.contains(id);
            variables.push(describe(globals, entry.stage, variable, used)?);
        }
    }
    Ok(variables)
}

fn describe(
    globals: &Globals,
    stage: ExecutionModel,
    variable: GlobalVariable,
    used: bool,
) -> Result<StageVariable, InterfaceError> {
    let decoration = |decoration| globals.decoration(variable.id, decoration);
    let mut layout = globals.require_layout(variable.content, "an input or output")?;
    let built_in = decoration(Decoration::BuiltIn).and_then(BuiltIn::from_u32);
    let patch = decoration(Decoration::Patch).is_some()
        || matches!(built_in, Some(BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter))
        || has_patch_members(&layout);
    if let Shape::Array { element, .. } = &layout.shape
        && !patch
        && (has_arrayed_variables(stage, variable.class) || decoration(Decoration::PerVertexKHR).is_some())
    {
        layout = element.clone();
    }
    let (location, component) = (decoration(Decoration::Location), decoration(Decoration::Component));
    let mut assignment = SlotAssignment { slots: Vec::new(), parts: 0, next_location: location, next_index: 0 };
    assignment.visit(&layout, component.unwrap_or(0), built_in)?;
    Ok(StageVariable {
        variable: variable.id,
        layout,
        location,
        component,
        blend_index: decoration(Decoration::Index).unwrap_or(0),
        patch,
        per_primitive: decoration(Decoration::PerPrimitiveEXT).is_some(),
        used,
        slots: assignment.slots,
    })
}

fn has_patch_members(layout: &TypeLayout) -> bool {
    match &layout.shape {
        Shape::Array { element, .. } => has_patch_members(element),
        Shape::Struct { members, .. } => members.iter().any(|member| member.patch),
        _ => false,
    }
}

fn has_arrayed_variables(stage: ExecutionModel, class: StorageClass) -> bool {
    match stage {
        ExecutionModel::TessellationControl => true,
        ExecutionModel::TessellationEvaluation | ExecutionModel::Geometry => class == StorageClass::Input,
        ExecutionModel::MeshEXT | ExecutionModel::MeshNV => class == StorageClass::Output,
        _ => false,
    }
}

/// Follows "Location Assignment" of the Vulkan specification.
struct SlotAssignment {
    slots: Vec<Slot>,
    parts: usize,
    next_location: Option<u32>,
    next_index: u32,
}

impl SlotAssignment {
    fn visit(&mut self, layout: &TypeLayout, component: u32, built_in: Option<BuiltIn>) -> Result<(), InterfaceError> {
        self.parts += 1;
        if self.parts > PART_LIMIT {
            return Err(InterfaceError::TooManyComponents(PART_LIMIT));
        }
        match layout.shape {
            Shape::Scalar(scalar) => self.vector(scalar, 1, component, built_in),
            Shape::Vector { scalar, count, .. } => self.vector(scalar, count, component, built_in),
            Shape::Matrix { scalar, columns, rows, .. } => {
                (0..columns).try_for_each(|_| self.vector(scalar, rows, 0, built_in))
            }
            Shape::Array { ref element, length: Some(length), .. } => {
                (0..length).try_for_each(|_| self.visit(element, component, built_in))
            }
            Shape::Struct { ref members, .. } => members.iter().try_for_each(|member| {
                self.next_location = member.location.or(self.next_location);
                self.next_index = 0;
                self.visit(&member.layout, member.component.unwrap_or(0), member.built_in)
            }),
            _ => Err(InterfaceError::UnknownLayout("an input or output")),
        }
    }

    fn vector(
        &mut self,
        scalar: ScalarType,
        count: u32,
        first: u32,
        built_in: Option<BuiltIn>,
    ) -> Result<(), InterfaceError> {
        if let Some(built_in) = built_in {
            for index in self.next_index..self.next_index + count {
                self.slots.push(Slot { scalar, place: SlotPlace::BuiltIn { built_in, index } });
            }
            self.next_index += count;
            return Ok(());
        }
        let start = self.next_location.ok_or(InterfaceError::Unplaced)?;
        for index in 0..count {
            let component = first % 4 + index * scalar.bits.div_ceil(32);
            let location = start.saturating_add(component / 4);
            self.slots.push(Slot { scalar, place: SlotPlace::Location { location, component: component % 4 } });
            self.next_location = Some(location.saturating_add(1));
        }
        Ok(())
    }
}
