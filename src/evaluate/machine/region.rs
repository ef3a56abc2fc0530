//! One buffer, image or variable in shared memory, and what is known of each place in it.

use std::ops::Range;

use spirv::Op;

use super::races::{AccessHistory, MemoryScope};
use crate::data::{Block, ImageData};
use crate::evaluate::number::value::{Doubt, Value};

/// Places are made this many at a time.
const PAGE: usize = 64;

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
pub(super) struct Place {
    pub doubt: Doubt,
    pub history: AccessHistory,
    /// The operation of all atomic writes since the last barrier, if their order makes no difference.
    pub commuting: Option<Op>,
    /// The narrowest of all atomic accesses.
    pub scope: MemoryScope,
    pub was_written: bool,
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

    /// Goes back to zeros that nothing has touched, and gives the number of places that are forgotten.
    pub(super) fn reset(&mut self) -> usize {
        if self.is_untouched() {
            return 0;
        }
        self.bytes.fill(0);
        PAGE * self.pages.drain(..).flatten().count()
    }

    pub fn was_written_at(&self, offset: usize) -> bool {
        let place = offset / self.granule;
        matches!(self.pages.get(place / PAGE), Some(Some(page)) if page[place % PAGE].was_written)
    }

    /// Whether all its bytes are those of the data, and certain.
    pub fn is_untouched(&self) -> bool {
        self.pages.is_empty()
    }

    pub(super) fn places(&self, offset: usize, size: usize) -> Range<usize> {
        let shift = self.granule.trailing_zeros();
        offset >> shift..((offset + size - 1) >> shift) + 1
    }

    pub(super) fn place(&mut self, place: usize, places_made: &mut usize) -> &mut Place {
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
