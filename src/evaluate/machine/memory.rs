//! The memory that invocations share: buffers, push constants and workgroup variables.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::races::{Access, AccessHistory, Moment};
use crate::evaluate::number::value::{Doubt, Value};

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
    /// It has no bytes. `None` is a sampler, or an image for which there is no data.
    Image(Option<[u64; 4]>),
}

/// What is known of one place.
#[derive(Clone, Copy)]
struct Place {
    doubt: Doubt,
    history: AccessHistory,
    /// The operation of all atomic writes since the last barrier, if their order makes no difference.
    commuting: Option<Op>,
}

#[derive(Clone)]
pub struct Region {
    pub kind: RegionKind,
    pub bytes: Vec<u8>,
    /// The bytes of a place. No scalar shares one with another.
    pub granule: usize,
    /// The number of descriptors at its binding.
    pub descriptors: u32,
    pub was_written: bool,
    /// Made when they are first needed.
    pages: Vec<Option<Box<[Place; PAGE]>>>,
}

impl Region {
    pub fn new(kind: RegionKind, bytes: Vec<u8>, granule: usize) -> Self {
        Self { kind, bytes, granule, descriptors: 1, was_written: false, pages: Vec::new() }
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
            Box::new([Place { doubt, history: AccessHistory::default(), commuting: None }; PAGE])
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

/// A texel of a storage image, as the shader names it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TexelAddress {
    pub region: u32,
    pub coordinates: [u64; 4],
}

#[derive(Clone, Default)]
pub struct SharedMemory {
    pub regions: Vec<Region>,
    pub workgroup_time: Moment,
    pub buffer_time: Moment,
    pub has_several_invocations: bool,
    pub places_made: usize,
    /// An atomic operation cannot tell that others will come, so a second run starts with what the first one found.
    pub contentions: FxHashSet<Contention>,
    texel_writes: FxHashMap<TexelAddress, AccessHistory>,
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
            region.place(place, &mut self.places_made).doubt = value.doubt;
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

    pub fn texel_write_races(&mut self, texel: TexelAddress) -> bool {
        let history = self.texel_writes.entry(texel).or_insert_with(|| {
            self.places_made += 2;
            AccessHistory::default()
        });
        history.races(Access::Write, self.buffer_time)
    }

    /// Notes whether an atomic access within a region contends with an earlier one, and says whether it does with any.
    pub fn is_contended(&mut self, address: Address, access: Access) -> bool {
        let now = self.time(address);
        let history = self.first_place(address).history;
        let rivals = [Some(history.atomic_write), (access == Access::AtomicWrite).then_some(history.atomic_read)];
        let among_groups = Contention { address, epoch: None };
        let within_group = Contention { address, epoch: Some(now.epoch) };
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
