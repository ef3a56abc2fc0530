//! The content of one output, and which other contents the specification allows.

use std::collections::{BTreeMap, BTreeSet};

use super::scalar::OutputScalar;
use crate::data::{Allowed, FloatBounds};
use crate::evaluate::number::format::FloatFormat;
use crate::evaluate::number::value::{Doubt, Rounding, Value};

/// A scalar of an output that is not one exact pattern of bits.
#[derive(Clone, Copy, Debug)]
pub struct Inexact {
    /// In bytes.
    pub size: usize,
    pub doubt: Doubt,
}

/// The most telling of the values that a run has stored somewhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stored {
    #[default]
    Nothing,
    Unknown,
    /// Many a fault leaves a zero as it is.
    Zero,
    Value,
}

impl Stored {
    pub fn of(value: Value) -> Self {
        match value.doubt {
            Doubt::None if value.bits != 0 => Self::Value,
            Doubt::None => Self::Zero,
            Doubt::Rounded(rounding) => {
                let magnitude = FloatFormat::of_width(rounding.width.into()).decode(value.bits).abs();
                if magnitude > rounding.error.into() { Self::Value } else { Self::Zero }
            }
            _ => Self::Unknown,
        }
    }
}

/// The bytes of a buffer, an image or a location.
#[derive(Clone, Debug, Default)]
pub struct OutputBytes {
    /// Whole words.
    pub bytes: Vec<u8>,
    /// By offset. None of them overlap.
    pub inexact: BTreeMap<usize, Inexact>,
    /// Whether nothing at all can be said of it.
    pub is_unknown: bool,
    pub stored: Stored,
    /// Of a buffer or an image, in no order.
    pub written_words: Vec<usize>,
}

impl OutputBytes {
    pub fn put(&mut self, offset: usize, size: usize, value: Value) {
        self.bytes[offset..offset + size].copy_from_slice(&value.bits.to_le_bytes()[..size]);
        for word in (offset..offset + size).step_by(4) {
            self.inexact.remove(&word);
        }
        if !value.doubt.is_none() {
            self.inexact.insert(offset, Inexact { size, doubt: value.doubt });
        }
    }

    fn scalar(&self, offset: usize) -> Option<OutputScalar> {
        let word_end = (offset / 4 + 1) * 4;
        let Inexact { size, doubt } = match self.inexact.range(offset..word_end).next() {
            _ if self.is_unknown => Inexact { size: 4, doubt: Doubt::Unknown },
            Some((&start, &inexact)) if start == offset => inexact,
            next => Inexact { size: next.map_or(word_end, |(start, _)| *start) - offset, doubt: Doubt::None },
        };
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(self.bytes.get(offset..offset + size)?);
        Some(OutputScalar { offset, size, value: Value { bits: u64::from_le_bytes(bytes), doubt } })
    }

    pub fn scalars(&self) -> impl Iterator<Item = OutputScalar> {
        std::iter::successors(self.scalar(0), |last| self.scalar(last.offset + last.size))
    }

    pub fn words(&self) -> Vec<Option<u32>> {
        let mut words: Vec<_> = self.bytes.as_chunks().0.iter().map(|word| Some(u32::from_le_bytes(*word))).collect();
        for scalar in self.scalars().filter(|scalar| scalar.range().is_none() && !scalar.value.doubt.is_none()) {
            words[scalar.words()].fill(None);
        }
        words
    }

    /// What it has stored, as far as that can be compared.
    pub fn comparable(&self) -> Stored {
        if self.is_unknown { self.stored.min(Stored::Unknown) } else { self.stored }
    }

    /// Keeps only what holds of `other` too, which is of another run that the specification allows.
    pub fn widen(&mut self, other: &Self) {
        self.is_unknown |= other.is_unknown || self.bytes.len() != other.bytes.len();
        self.stored = self.stored.max(other.stored);
        if self.is_unknown {
            return;
        }
        let (mut widened, mut differing) = (Vec::new(), BTreeSet::new());
        for (these, those, are_ours) in [(&*self, other, true), (other, &*self, false)] {
            for one in these.scalars() {
                let same = those.scalar(one.offset).filter(|same| same.size == one.size);
                match (one.value.doubt, one.range(), same.and_then(OutputScalar::range)) {
                    _ if same.is_some_and(|same| same.value == one.value) => {}
                    (Doubt::Rounded(rounding), Some(a), Some(b))
                        if (a.nearest - b.nearest).abs() <= a.error + b.error =>
                    {
                        let error = a.error.max((a.nearest - b.nearest).abs() + b.error) as f32;
                        let error = if error > 0.0 { error.next_up() } else { error };
                        widened.extend(are_ours.then_some((one, Doubt::Rounded(Rounding { error, ..rounding }))));
                    }
                    _ => differing.extend(one.words()),
                }
            }
        }
        self.inexact.extend(widened.into_iter().map(|(one, doubt)| (one.offset, Inexact { size: one.size, doubt })));
        let is_spared =
            |offset: usize, size: usize| differing.range(offset / 4..(offset + size).div_ceil(4)).next().is_none();
        let mut unknown = differing.clone();
        self.inexact.retain(|&offset, &mut Inexact { size, .. }| {
            is_spared(offset, size) || {
                unknown.extend(offset / 4..(offset + size).div_ceil(4));
                false
            }
        });
        self.inexact.extend(unknown.into_iter().map(|word| (4 * word, Inexact { size: 4, doubt: Doubt::Unknown })));
        self.written_words.extend(&other.written_words);
        if self.written_words.iter().all(|word| self.scalar(4 * word).is_none_or(|it| it.value.doubt == Doubt::Unknown))
        {
            self.stored = self.stored.min(Stored::Unknown);
        }
    }

    /// The ranges that no word of `allowed` can express.
    pub fn other_floats(&self) -> Vec<FloatBounds> {
        let bounds = |scalar: OutputScalar| {
            let range = scalar.range().filter(|_| scalar.size != 4)?;
            Some(FloatBounds { offset: scalar.offset, size: scalar.size, low: range.low(), high: range.high() })
        };
        self.scalars().filter_map(bounds).collect()
    }

    pub fn allowed(&self) -> Vec<Allowed> {
        let mut words: Vec<_> = self.words().iter().map(|word| word.map_or(Allowed::Any, Allowed::Exactly)).collect();
        for scalar in self.scalars() {
            match scalar.range() {
                Some(range) if scalar.size == 4 => {
                    words[scalar.offset / 4] = Allowed::Between(range.low() as f32, range.high() as f32);
                }
                Some(_) => words[scalar.words()].fill(Allowed::Any),
                None => {}
            }
        }
        words
    }
}
