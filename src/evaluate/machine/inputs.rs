//! What an invocation finds in its inputs.

use spirv::{BuiltIn, ExecutionModel};

use super::subgroups::{Seat, Seating, below};
use crate::analysis::interface::{ScalarKind, Slot, SlotPlace};
use crate::data::RunData;
use crate::evaluate::number::format::FloatFormat;
use crate::evaluate::number::real::Real;
use crate::evaluate::number::value::{InstructionNumber, Value};

/// Interpolating between equal values gives that value only nearly.
const INTERPOLATION_ULPS: f64 = 64.0;

/// One workgroup, in its dispatch.
#[derive(Clone, Copy)]
pub struct Grid<'a> {
    size: [u32; 3],
    groups: [u32; 3],
    group: [u32; 3],
    pub seating: Option<&'a Seating>,
}

impl<'a> Grid<'a> {
    /// For the workgroup with the number `group`.
    pub fn new(size: [u32; 3], groups: [u32; 3], group: u32, seating: Option<&'a Seating>) -> Self {
        Self { size, groups, group: unflatten(group, groups), seating }
    }

    pub fn invocations(self) -> u32 {
        self.size.iter().product()
    }

    pub fn input(self, slot: &Slot, seat: Seat, stage: ExecutionModel, data: &RunData, at: InstructionNumber) -> Value {
        if let SlotPlace::BuiltIn { built_in, index } = slot.place
            && let Some(bits) = self
                .built_in(built_in, index as usize, seat.invocation)
                .map(u64::from)
                .or_else(|| self.of_subgroup(built_in, index * slot.scalar.bits, seat))
        {
            return Value::known(slot.scalar.truncate(bits));
        }
        let Some(bits) = data.input(slot) else {
            return Value::guess(match slot.place {
                SlotPlace::BuiltIn { built_in, .. } => self.with_single_subgroups(built_in, seat.invocation).into(),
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

    /// A mask of lanes is given from its bit `first_bit` on.
    fn of_subgroup(self, built_in: BuiltIn, first_bit: u32, seat: Seat) -> Option<u64> {
        let seating = self.seating?;
        let mask = match built_in {
            BuiltIn::SubgroupSize => return Some(seating.size.into()),
            BuiltIn::NumSubgroups => return Some(seating.subgroups.into()),
            BuiltIn::SubgroupId => return Some(seat.subgroup.into()),
            BuiltIn::SubgroupLocalInvocationId => return Some(seat.lane.into()),
            BuiltIn::SubgroupEqMask => 1 << seat.lane,
            BuiltIn::SubgroupLtMask => below(seat.lane),
            BuiltIn::SubgroupLeMask => below(seat.lane + 1),
            BuiltIn::SubgroupGeMask => below(seating.size) & !below(seat.lane),
            BuiltIn::SubgroupGtMask => below(seating.size) & !below(seat.lane + 1),
            _ => return None,
        };
        Some(mask.unbounded_shr(first_bit) as u64)
    }

    /// A guess for a built-in that the device chooses: as if each invocation were a subgroup.
    fn with_single_subgroups(self, built_in: BuiltIn, invocation: u32) -> u32 {
        match built_in {
            BuiltIn::SubgroupSize | BuiltIn::LaunchSizeKHR | BuiltIn::PatchVertices => 1,
            BuiltIn::NumSubgroups => self.invocations(),
            BuiltIn::SubgroupId => invocation,
            _ => 0,
        }
    }
}

fn unflatten(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [index % width, index / width % height, index / width / height]
}
