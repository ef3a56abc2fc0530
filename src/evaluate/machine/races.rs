//! Which accesses of different invocations are ordered, and which race.
//!
//! Workgroups run one after the other, and the invocations of one from barrier to barrier. An *epoch* is the time
//! between two barriers that order a kind of memory. Two accesses are unordered if they are of different workgroups,
//! or of different invocations in one epoch.

/// The time, for one kind of memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    pub epoch: u32,
    /// The epoch in which the running workgroup began. The first is 1.
    pub group_start: u32,
    pub invocation: u32,
}

impl Moment {
    pub fn start_group(&mut self) {
        self.epoch += 1;
        self.group_start = self.epoch;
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
        self.is_of_earlier_group(now) || (self.epoch == now.epoch && self.invocation != now.invocation)
    }

    #[inline]
    pub fn is_of_earlier_group(self, now: Moment) -> bool {
        self.epoch != 0 && self.epoch < now.group_start
    }

    /// Whether a barrier has ordered it before all that comes now, or there was none.
    pub fn is_settled(self, now: Moment) -> bool {
        self.epoch != now.epoch && !self.is_of_earlier_group(now)
    }

    #[inline]
    pub fn add(&mut self, now: Moment) {
        if self.is_settled(now) {
            *self = Self { epoch: now.epoch, invocation: now.invocation };
        } else if self.invocation != now.invocation {
            self.invocation = Self::SEVERAL_INVOCATIONS;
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
    write: LastAccess,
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
