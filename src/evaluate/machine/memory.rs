//! The memory that invocations share: buffers, push constants and workgroup variables.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{MemorySemantics, Op};

use super::races::{Access, MemoryScope, Moment};
use super::region::{Place, Region, RegionKind};
use crate::data::{Binding, Block, RunData};
use crate::evaluate::number::value::{Doubt, Value};
use crate::module::Id;

/// The most places, each of at most 8 bytes, whose history is kept.
pub const PLACE_LIMIT: usize = 1 << 22;

/// A pointer into shared memory. The null pointer has region 0, which is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub region: u32,
    pub offset: u32,
}

impl Address {
    pub fn from_bits(bits: u64) -> Self {
        Self { region: (bits >> 32) as u32, offset: bits as u32 }
    }

    /// In the same region. An offset beyond 32 bits is out of every region.
    #[inline]
    pub fn at(self, offset: u64) -> Self {
        Self { offset: offset.try_into().unwrap_or(u32::MAX), ..self }
    }

    pub fn to_bits(self) -> u64 {
        u64::from(self.region) << 32 | u64::from(self.offset)
    }
}

/// A place that several invocations reach with atomic operations in no fixed order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Contention {
    address: Address,
    /// `None` among workgroups, which no barrier orders.
    epoch: Option<u32>,
}

/// The accesses so far to a place that several variables name.
#[derive(Clone, Copy)]
struct AliasedUse {
    /// `None` once there was more than one.
    variable: Option<Id>,
    was_written: bool,
}

#[derive(Clone, Default)]
pub struct SharedMemory {
    pub regions: Vec<Region>,
    workgroup_time: Moment,
    buffer_time: Moment,
    pub has_several_invocations: bool,
    pub places_made: usize,
    /// An atomic operation cannot tell that others will come, so a second run starts with what the first one found.
    pub contentions: FxHashSet<Contention>,
    /// The region of each buffer that has an address, by the upper half of that.
    pub addressed: FxHashMap<u32, u32>,
    aliased_uses: FxHashMap<Address, AliasedUse>,
}

impl SharedMemory {
    pub fn region(&self, address: Address) -> Option<&Region> {
        self.regions.get(address.region as usize)
    }

    pub fn start_group(&mut self) {
        self.workgroup_time.start_group();
        self.buffer_time.start_group();
        for region in self.regions.iter_mut().filter(|region| matches!(region.kind, RegionKind::Workgroup(_))) {
            self.places_made -= region.reset();
        }
    }

    /// Lets time pass for the kinds of memory that `semantics` names.
    pub fn advance(&mut self, semantics: MemorySemantics, step: fn(&mut Moment)) {
        if semantics.contains(MemorySemantics::WORKGROUP_MEMORY) {
            step(&mut self.workgroup_time);
        }
        if semantics.intersects(MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY) {
            step(&mut self.buffer_time);
        }
    }

    pub fn switch_to(&mut self, invocation: u32) {
        self.workgroup_time.invocation = invocation;
        self.buffer_time.invocation = invocation;
    }

    fn time(&self, address: Address) -> Moment {
        match self.regions[address.region as usize].kind {
            RegionKind::Workgroup(_) => self.workgroup_time,
            _ => self.buffer_time,
        }
    }

    pub fn read(&self, address: Address, size: usize) -> Option<Value> {
        self.region(address)?.read(address.offset as usize, size)
    }

    /// Gives `None` outside the region.
    pub fn write(&mut self, address: Address, size: usize, value: Value) -> Option<()> {
        let (region, offset) = (self.regions.get_mut(address.region as usize)?, address.offset as usize);
        region.bytes.get_mut(offset..offset + size)?.copy_from_slice(&value.bits.to_le_bytes()[..size]);
        region.was_written = true;
        for place in region.places(offset, size) {
            let place = region.place(place, &mut self.places_made);
            (place.doubt, place.was_written) = (value.doubt, true);
        }
        Some(())
    }

    /// Records an access within a region, and says whether it races with an earlier one.
    pub fn races(&mut self, address: Address, size: usize, access: Access) -> bool {
        let now = self.time(address);
        let region = &mut self.regions[address.region as usize];
        if !self.has_several_invocations || region.kind == RegionKind::ReadOnly {
            return false;
        }
        let mut races = false;
        for place in region.places(address.offset as usize, size) {
            races |= region.place(place, &mut self.places_made).history.races(access, now);
        }
        races
    }

    /// Whether a load may miss what another invocation has stored there, since the memory is not coherent.
    #[inline]
    pub fn may_be_stale(&mut self, address: Address) -> bool {
        let (region, now) = (&self.regions[address.region as usize], self.buffer_time);
        !region.is_coherent && region.was_written && self.first_place(address).history.write.is_of_other_invocation(now)
    }

    /// Records an access through a variable, and says whether the place is now written and used through two.
    pub fn is_aliased(&mut self, address: Address, size: usize, variable: Id, is_write: bool) -> bool {
        let Some(region) = self.region(address) else { return false };
        let mut is_aliased = false;
        for place in region.places(address.offset as usize, size) {
            let used = self.aliased_uses.entry(Address { offset: place as u32, ..address }).or_insert_with(|| {
                self.places_made += 1;
                AliasedUse { variable: Some(variable), was_written: false }
            });
            used.variable = used.variable.filter(|earlier| *earlier == variable);
            used.was_written |= is_write;
            is_aliased |= used.was_written && used.variable.is_none();
        }
        is_aliased
    }

    /// Says whether an atomic access within a region meets an earlier one that is outside the scope of either.
    pub fn exceeds_scope(&mut self, address: Address, access: Access, scope: MemoryScope) -> bool {
        let now = self.time(address);
        let place = self.first_place(address);
        place.scope = place.scope.min(scope);
        place.scope.excludes(place.history.atomic_write, now)
            || (access == Access::AtomicWrite && place.scope.excludes(place.history.atomic_read, now))
    }

    /// The pointer that an integer stands for. Only null and the addresses in the data lead anywhere.
    pub fn pointer_from(&self, address: Value) -> Value {
        let Address { region: upper, offset } = Address::from_bits(address.bits);
        match (address.doubt, self.addressed.get(&upper)) {
            (Doubt::Address, Some(&region)) => Value::known(Address { region, offset }.to_bits()),
            (Doubt::None, _) if address.bits == 0 => address,
            _ => Value::guess(0).depending_on(address.doubt),
        }
    }

    /// The integer that a pointer stands for.
    pub fn address_from(&self, pointer: Value) -> Value {
        let address = Address::from_bits(pointer.bits);
        match self.region(address).and_then(|region| region.block) {
            Some(Block::Buffer(buffer @ Binding { set: Binding::ADDRESSED_SET, .. })) if pointer.doubt.is_none() => {
                Value { bits: RunData::address_of(buffer) | u64::from(address.offset), doubt: Doubt::Address }
            }
            _ if pointer.bits == 0 => pointer,
            _ => pointer.depending_on(Doubt::Unknown),
        }
    }

    /// Notes that the data holds an address at this offset of a region.
    pub fn mark_address(&mut self, region: usize, offset: usize) {
        let region = &mut self.regions[region];
        for place in region.places(offset, 8) {
            region.place(place, &mut self.places_made).doubt = Doubt::Address;
        }
    }

    /// Notes whether an atomic access within a region contends with an earlier one, and says whether it does with any.
    pub fn is_contended(&mut self, address: Address, access: Access) -> bool {
        let now = self.time(address);
        let history = self.first_place(address).history;
        let rivals = [Some(history.atomic_write), (access == Access::AtomicWrite).then_some(history.atomic_read)];
        let among_groups = Contention { address, epoch: None };
        let within_group = Contention { address, epoch: Some(now.barrier_end) };
        for rival in rivals.into_iter().flatten().filter(|rival| rival.is_unordered(now)) {
            self.contentions.insert(if rival.is_of_earlier_group(now) { among_groups } else { within_group });
        }
        self.contentions.contains(&among_groups) || self.contentions.contains(&within_group)
    }

    /// Notes an atomic write within a region, and says whether what it leaves there depends on the order of invocations.
    ///
    /// `commuting` names its operation, if the order of several of those makes no difference.
    pub fn depends_on_order(&mut self, address: Address, commuting: Option<Op>) -> bool {
        let now = self.time(address);
        let place = self.first_place(address);
        let earlier = place.history.atomic_write;
        place.commuting = if earlier.is_settled(now) || place.commuting == commuting { commuting } else { None };
        earlier.is_unordered(now) && place.commuting.is_none()
    }

    fn first_place(&mut self, address: Address) -> &mut Place {
        let region = &mut self.regions[address.region as usize];
        region.place(address.offset as usize / region.granule, &mut self.places_made)
    }
}
