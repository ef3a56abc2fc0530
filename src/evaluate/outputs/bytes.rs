//! The content of one output, and which other contents the specification allows.

use std::collections::BTreeMap;
use std::ops::Range;

use super::mismatch::{Mismatch, OutputName};
use crate::data::Allowed;
use crate::evaluate::number::format::FloatFormat;
use crate::evaluate::number::value::{Doubt, Value, low_bits};

/// A scalar of an output that is not one exact pattern of bits.
#[derive(Clone, Copy, Debug)]
pub struct Inexact {
    /// In bytes.
    pub size: usize,
    pub doubt: Doubt,
}

/// The bytes of a buffer or of a location.
#[derive(Clone, Debug, Default)]
pub struct OutputBytes {
    /// Whole words.
    pub bytes: Vec<u8>,
    /// By offset. None of them overlap.
    pub inexact: BTreeMap<usize, Inexact>,
    /// Whether nothing at all can be said of it.
    pub is_unknown: bool,
}

/// One scalar, or a run of exact bytes within one word.
#[derive(Clone, Copy)]
pub struct OutputScalar {
    pub offset: usize,
    pub size: usize,
    pub value: Value,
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

#[derive(Clone, Copy)]
pub struct FloatRange {
    nearest: f64,
    pub error: f64,
}

impl FloatRange {
    fn low(self) -> f64 {
        self.nearest - self.error
    }

    fn high(self) -> f64 {
        self.nearest + self.error
    }
}

impl OutputScalar {
    fn words(self) -> Range<usize> {
        self.offset / 4..(self.offset + self.size).div_ceil(4)
    }

    fn format(self) -> FloatFormat {
        FloatFormat::of_width(8 * self.size as u32)
    }

    pub fn range(self) -> Option<FloatRange> {
        let Doubt::Rounded(rounding) = self.value.doubt else { return None };
        Some(FloatRange { nearest: self.format().decode(self.value.bits), error: rounding.error.into() })
    }

    /// The bits that `words` have in its place.
    pub fn bits_in(self, words: &[Option<u32>]) -> Option<u64> {
        let mut bits = 0u128;
        for word in words.get(self.words())?.iter().rev() {
            bits = bits << 32 | u128::from((*word)?);
        }
        Some((bits >> (self.offset % 4 * 8)) as u64 & low_bits(8 * self.size as u32))
    }

    /// Whether it may be `bits`, give or take `slack` if it is a float.
    pub fn allows(self, bits: u64, slack: f64) -> bool {
        match (self.value.doubt, self.range()) {
            (_, Some(range)) => (self.format().decode(bits) - range.nearest).abs() <= range.error + slack,
            (Doubt::None, _) if slack > 0.0 => {
                (self.format().decode(bits) - self.format().decode(self.value.bits)).abs() <= slack
            }
            (Doubt::None, _) => bits == self.value.bits,
            _ => true,
        }
    }

    pub fn describe(self, bits: u64) -> String {
        let hexadecimal = format!("{bits:#0width$x}", width = 2 + 2 * self.size);
        match self.range() {
            Some(_) if self.size == 8 => format!("{:?} ({hexadecimal})", self.format().decode(bits)),
            Some(_) => format!("{:?} ({hexadecimal})", self.format().decode(bits) as f32),
            None => format!("{bits} ({hexadecimal})"),
        }
    }

    pub fn mismatch(self, output: OutputName, seen: String) -> Mismatch {
        let mut expected = self.describe(self.value.bits);
        if let Some(range) = self.range().filter(|range| range.error > 0.0) {
            expected += &format!(", give or take {:.1e}", range.error);
        }
        let allowed = match self.range() {
            Some(range) => self.rank(range.low())..=self.rank(range.high()),
            None => self.value.bits as i64..=self.value.bits as i64,
        };
        let is_float = self.range().is_some();
        Mismatch { output, offset: self.offset, size: self.size, is_float, allowed, expected, seen }
    }

    /// The bits of a float without its sign, negated if it is negative.
    fn rank(self, number: f64) -> i64 {
        let magnitude = self.format().encode(number.abs()) as i64;
        if number < 0.0 { -magnitude } else { magnitude }
    }
}
