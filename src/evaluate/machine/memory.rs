//! The memory that invocations share: buffers, push constants and workgroup variables.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{MemorySemantics, Op};

use super::races::{Access, AccessHistory, MemoryScope, Moment};
use crate::data::{Binding, Block, ImageData, RunData};
use crate::evaluate::number::value::{Doubt, Value};
use crate::module::Id;

/// The most places, each of at most 8 bytes, whose history is kept.
pub const PLACE_LIMIT: usize = 1 << 22;
const PAGE: usize = 64;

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RegionKind {
    ReadOnly,
    Storage,
    /// Every workgroup starts with zeros, and this doubt about them.
    Workgroup(Doubt),
    /// A sampler, or an image whose texels are not kept as bytes. Either may be meant for depth comparisons.
    Handle {
        compares: bool,
    },
}

/// What is known of one place.
#[derive(Clone, Copy)]
struct Place {
    doubt: Doubt,
    history: AccessHistory,
    /// The operation of all atomic writes since the last barrier, if their order makes no difference.
    commuting: Option<Op>,
    /// The narrowest of all atomic accesses.
    scope: MemoryScope,
    was_written: bool,
}

#[derive(Clone)]
pub struct Region {
    pub kind: RegionKind,
    /// Those of a storage image are its channels, as a shader reads them.
    pub bytes: Vec<u8>,
    /// Where in the data a buffer comes from.
    pub block: Option<Block>,
    pub image: Option<ImageData>,
    /// The bytes of a place. No scalar shares one with another.
    pub granule: usize,
    /// The number of descriptors at its binding.
    pub descriptors: u32,
    pub was_written: bool,
    /// Whether the shader has asked for the size of the image, and so can keep within it.
    pub was_measured: bool,
    /// Whether all loads and stores ask that other invocations see them. Without that, a barrier hands nothing over.
    pub is_coherent: bool,
    /// Made when they are first needed.
    pages: Vec<Option<Box<[Place; PAGE]>>>,
}

impl Region {
    pub fn new(kind: RegionKind, bytes: Vec<u8>, granule: usize) -> Self {
        Self {
            kind,
            bytes,
            block: None,
            image: None,
            granule,
            descriptors: 1,
            was_written: false,
            was_measured: false,
            is_coherent: true,
            pages: Vec::new(),
        }
    }

    fn first_doubt(&self) -> Doubt {
        if let RegionKind::Workgroup(doubt) = self.kind { doubt } else { Doubt::None }
    }

    fn doubt(&self, place: usize) -> Doubt {
        match self.pages.get(place / PAGE) {
            Some(Some(page)) => page[place % PAGE].doubt,
            _ => self.first_doubt(),
        }
    }

    pub fn was_written_at(&self, offset: usize) -> bool {
        let place = offset / self.granule;
        matches!(self.pages.get(place / PAGE), Some(Some(page)) if page[place % PAGE].was_written)
    }

    /// Whether all its bytes are those of the data, and certain.
    pub fn is_untouched(&self) -> bool {
        self.pages.is_empty()
    }

    fn places(&self, offset: usize, size: usize) -> std::ops::Range<usize> {
        let shift = self.granule.trailing_zeros();
        offset >> shift..((offset + size - 1) >> shift) + 1
    }

    fn place(&mut self, place: usize, places_made: &mut usize) -> &mut Place {
        if self.pages.len() <= place / PAGE {
            self.pages.resize(place / PAGE + 1, None);
        }
        let doubt = self.first_doubt();
        let page = self.pages[place / PAGE].get_or_insert_with(|| {
            *places_made += PAGE;
            Box::new(
                [Place {
                    doubt,
                    history: AccessHistory::default(),
                    commuting: None,
                    scope: MemoryScope::Dispatch,
                    was_written: false,
                }; PAGE],
            )
        });
        &mut page[place % PAGE]
    }

    /// The scalar of `size` bytes at `offset`, if it lies within the region.
    pub fn read(&self, offset: usize, size: usize) -> Option<Value> {
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(self.bytes.get(offset..offset + size)?);
        let places = self.places(offset, size);
        let mut doubt = self.doubt(places.start);
        for other in places.skip(1).map(|place| self.doubt(place)) {
            if other != doubt {
                doubt = doubt.or(other);
            }
        }
        if matches!(doubt, Doubt::Rounded(rounding) if usize::from(rounding.width) != 8 * size) {
            doubt = Doubt::Unknown;
        }
        Some(Value { bits: u64::from_le_bytes(bytes), doubt })
    }

    /// The size of the scalar that the place at `offset` belongs to, as far as that is known.
    pub fn size_at(&self, offset: usize) -> usize {
        match self.doubt(offset / self.granule) {
            Doubt::Rounded(rounding) if offset.is_multiple_of(usize::from(rounding.width / 8)) => {
                (rounding.width / 8).into()
            }
            _ => self.granule,
        }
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
        for region in &mut self.regions {
            if matches!(region.kind, RegionKind::Workgroup(_)) && !region.pages.is_empty() {
                self.places_made -= PAGE * region.pages.drain(..).flatten().count();
                region.bytes.fill(0);
            }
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
