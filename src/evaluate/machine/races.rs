//! Which accesses of different invocations are ordered, and which race.
//!
//! Workgroups run one after the other. Between two barriers of a workgroup, its subgroups take turns. The *epoch* rises
//! with each turn, and with each barrier that orders a kind of memory. Two accesses of different invocations are ordered
//! if a barrier of their workgroup lies between them, or one of the subgroup that both are in.

/// The time, for one kind of memory. The first epoch is 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    epoch: u32,
    /// The epoch in which the running workgroup began.
    group_start: u32,
    /// The epoch after the workgroup's last barrier.
    pub barrier_end: u32,
    /// The epoch in which the running subgroup's turn began.
    turn_start: u32,
    pub invocation: u32,
}

impl Moment {
    pub fn start_group(&mut self) {
        self.pass_barrier();
        self.group_start = self.epoch;
    }

    pub fn pass_barrier(&mut self) {
        self.start_turn();
        self.barrier_end = self.epoch;
    }

    pub fn start_turn(&mut self) {
        self.pass_subgroup_barrier();
        self.turn_start = self.epoch;
    }

    pub fn pass_subgroup_barrier(&mut self) {
        self.epoch += 1;
    }
}

/// Of all accesses of one kind to one place, the one that is hardest to be ordered after.
#[derive(Clone, Copy, Debug, Default)]
pub struct LastAccess {
    /// 0 if there was none.
    epoch: u32,
    invocation: u32,
}

impl LastAccess {
    const SEVERAL_INVOCATIONS: u32 = u32::MAX;

    #[inline]
    pub fn is_unordered(self, now: Moment) -> bool {
        self.is_of_earlier_group(now) || (self.invocation != now.invocation && !self.is_ordered_by_barrier(now))
    }

    #[inline]
    pub fn is_of_earlier_group(self, now: Moment) -> bool {
        self.epoch != 0 && self.epoch < now.group_start
    }

    pub fn is_of_other_invocation(self, now: Moment) -> bool {
        self.epoch != 0 && self.invocation != now.invocation
    }

    /// Whether a barrier of the workgroup has ordered it before all that comes now, or there was none.
    #[inline]
    pub fn is_settled(self, now: Moment) -> bool {
        self.epoch < now.barrier_end && !self.is_of_earlier_group(now)
    }

    #[inline]
    fn is_ordered_by_barrier(self, now: Moment) -> bool {
        self.is_settled(now) || (now.turn_start..now.epoch).contains(&self.epoch)
    }

    #[inline]
    pub fn add(&mut self, now: Moment) {
        if self.is_unordered(now) {
            self.invocation = Self::SEVERAL_INVOCATIONS;
        } else {
            *self = Self { epoch: now.epoch, invocation: now.invocation };
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

/// The accesses so far to one place.
#[derive(Clone, Copy, Debug, Default)]
pub struct AccessHistory {
    read: LastAccess,
    pub write: LastAccess,
    pub atomic_read: LastAccess,
    pub atomic_write: LastAccess,
}

impl AccessHistory {
    /// Records an access, and says whether it races with an earlier one.
    #[inline]
    pub fn races(&mut self, access: Access, now: Moment) -> bool {
        let races = self.write.is_unordered(now)
            || match access {
                Access::Read => self.atomic_write.is_unordered(now),
                Access::Write => {
                    self.read.is_unordered(now)
                        || self.atomic_read.is_unordered(now)
                        || self.atomic_write.is_unordered(now)
                }
                Access::AtomicRead => false,
                Access::AtomicWrite => self.read.is_unordered(now),
            };
        match access {
            Access::Read => self.read.add(now),
            Access::Write => self.write.add(now),
            Access::AtomicRead => self.atomic_read.add(now),
            Access::AtomicWrite => self.atomic_write.add(now),
        }
        races
    }
}

/// The invocations among which an atomic operation is atomic, or a barrier orders memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MemoryScope {
    Invocation,
    Subgroup,
    Workgroup,
    Dispatch,
}

impl MemoryScope {
    pub fn of(scope: u64) -> Self {
        match spirv::Scope::from_u32(scope as u32) {
            Some(spirv::Scope::Invocation | spirv::Scope::ShaderCallKHR) => Self::Invocation,
            Some(spirv::Scope::Subgroup) => Self::Subgroup,
            Some(spirv::Scope::Workgroup) => Self::Workgroup,
            _ => Self::Dispatch,
        }
    }

    /// Whether an earlier atomic access is not ordered before now, and may be of an invocation outside this scope.
    pub fn excludes(self, earlier: LastAccess, now: Moment) -> bool {
        match self {
            Self::Dispatch => false,
            Self::Workgroup => earlier.is_of_earlier_group(now),
            Self::Subgroup | Self::Invocation => earlier.is_unordered(now),
        }
    }
}
