//! What an invocation finds in its inputs.

use spirv::{BuiltIn, ExecutionModel};

use crate::analysis::interface::{ScalarKind, Slot, SlotPlace};
use crate::data::RunData;
use crate::evaluate::number::format::FloatFormat;
use crate::evaluate::number::real::Real;
use crate::evaluate::number::value::{InstructionNumber, Value};

/// Interpolating between equal values gives that value only nearly.
const INTERPOLATION_ULPS: f64 = 64.0;

/// One workgroup, in its dispatch.
#[derive(Clone, Copy)]
pub struct Grid {
    size: [u32; 3],
    groups: [u32; 3],
    group: [u32; 3],
}

impl Grid {
    /// For the workgroup with the number `group`.
    pub fn new(size: [u32; 3], groups: [u32; 3], group: u32) -> Self {
        Self { size, groups, group: unflatten(group, groups) }
    }

    pub fn input(
        self,
        slot: &Slot,
        invocation: u32,
        stage: ExecutionModel,
        data: &RunData,
        at: InstructionNumber,
    ) -> Value {
        if let SlotPlace::BuiltIn { built_in, index } = slot.place
            && let Some(number) = self.built_in(built_in, index as usize, invocation)
        {
            return Value::known(number.into());
        }
        let Some(bits) = data.input(slot) else {
            return Value::guess(match slot.place {
                SlotPlace::BuiltIn { built_in, .. } => self.with_single_subgroups(built_in, invocation).into(),
                SlotPlace::Location { .. } => 0,
            });
        };
        let is_pixel_centre = matches!(slot.place, SlotPlace::BuiltIn { built_in: BuiltIn::FragCoord, index: 0 | 1 });
        if stage == ExecutionModel::Fragment && slot.scalar.kind == ScalarKind::Float && !is_pixel_centre {
            let format = FloatFormat::of_width(slot.scalar.bits);
            return Real::read(Value::known(bits), format).blurred(INTERPOLATION_ULPS).write(at);
        }
        Value::known(bits)
    }

    fn built_in(self, built_in: BuiltIn, axis: usize, invocation: u32) -> Option<u32> {
        let local = *unflatten(invocation, self.size).get(axis)?;
        Some(match built_in {
            BuiltIn::LocalInvocationIndex => invocation,
            BuiltIn::LocalInvocationId => local,
            BuiltIn::GlobalInvocationId => self.group[axis] * self.size[axis] + local,
            BuiltIn::WorkgroupId => self.group[axis],
            BuiltIn::NumWorkgroups => self.groups[axis],
            BuiltIn::WorkgroupSize => self.size[axis],
            _ => return None,
        })
    }

    /// A guess for a built-in that the device chooses: as if each invocation were a subgroup.
    fn with_single_subgroups(self, built_in: BuiltIn, invocation: u32) -> u32 {
        match built_in {
            BuiltIn::SubgroupSize | BuiltIn::LaunchSizeKHR | BuiltIn::PatchVertices => 1,
            BuiltIn::NumSubgroups => self.size.iter().product(),
            BuiltIn::SubgroupId => invocation,
            _ => 0,
        }
    }
}

fn unflatten(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [index % width, index / width % height, index / width / height]
}
