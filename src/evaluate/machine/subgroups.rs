//! Which invocation is in which lane, and the lanes that meet at an instruction.

use super::convergence::Path;
use super::diagnostics::Diagnostics;
use crate::evaluate::number::value::{InstructionNumber, Value};

/// The most invocations of a workgroup that uses subgroups. Devices take 1,024, and a few some more.
pub const WORKGROUP_LIMIT: u32 = 4096;

/// The most lanes that Vulkan allows.
const LANE_LIMIT: u32 = 128;

/// The mask of the lanes below this one.
pub fn below(lane: u32) -> u128 {
    !u128::MAX.unbounded_shl(lane)
}

/// How a workgroup is divided.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Division {
    /// Into subgroups of this size, each of which has neighbouring invocations.
    Consecutive(u32),
    /// The same, but neighbouring invocations are in different subgroups, and lanes count down.
    Scattered(u32),
    /// With the subgroup and the lane of each invocation.
    Listed { size: u32, seats: Vec<(u32, u32)> },
}

#[derive(Clone, Copy, Debug)]
pub struct Seat {
    /// Its `LocalInvocationIndex`.
    pub invocation: u32,
    pub subgroup: u32,
    pub lane: u32,
}

pub struct Seating {
    pub size: u32,
    pub subgroups: u32,
    /// By subgroup, and then by lane.
    pub seats: Vec<Seat>,
}

impl Seating {
    /// The number of invocations in a subgroup.
    pub fn lanes_of(&self, subgroup: u32) -> usize {
        let start_of = |subgroup| self.seats.partition_point(|seat| seat.subgroup < subgroup);
        start_of(subgroup + 1) - start_of(subgroup)
    }
}

impl Division {
    pub fn size(&self) -> u32 {
        let (Self::Consecutive(size) | Self::Scattered(size) | Self::Listed { size, .. }) = *self;
        size
    }

    /// Gives `None` if a list does not fit the workgroup.
    pub fn seating(&self, invocations: u32) -> Option<Seating> {
        let size = self.size();
        let least_subgroups = invocations.div_ceil(size.max(1));
        let seat = |invocation: u32| {
            let (subgroup, lane) = match self {
                Self::Consecutive(_) => (invocation / size, invocation % size),
                Self::Scattered(_) => (invocation % least_subgroups, (invocations - 1 - invocation) / least_subgroups),
                Self::Listed { seats, .. } => {
                    *seats.get(invocation as usize).filter(|_| seats.len() == invocations as usize)?
                }
            };
            (lane < size && size <= LANE_LIMIT && subgroup < invocations).then_some(Seat { invocation, subgroup, lane })
        };
        let mut seats: Vec<Seat> = (0..invocations).map(seat).collect::<Option<_>>()?;
        seats.sort_unstable_by_key(|seat| (seat.subgroup, seat.lane));
        Some(Seating { size, subgroups: seats.last()?.subgroup + 1, seats })
    }
}

/// Where an invocation stands, by the numbers of segments.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Cursor {
    pub next: usize,
    pub calls: Vec<OpenCall>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OpenCall {
    pub callee: usize,
    pub then: usize,
}

/// An invocation that waits for others.
pub struct Waiting {
    pub seat: Seat,
    pub cursor: Cursor,
    pub path: Path,
    pub registers: Vec<Value>,
    /// The instruction at which it waits.
    pub at: InstructionNumber,
}

/// The lanes of one subgroup that run an instruction together.
pub struct Meeting<'a> {
    /// By their number, and at least one.
    pub lanes: &'a mut [Waiting],
    pub size: u32,
    /// Whether these are all that the subgroup has. Otherwise a driver may let any part of them meet.
    pub is_complete: bool,
    pub diagnostics: &'a mut Diagnostics,
}
