//! One scalar of an output, and the bits that the specification allows in its place.

use std::ops::Range;

use super::mismatch::{Mismatch, OutputName};
use crate::evaluate::number::format::FloatFormat;
use crate::evaluate::number::value::{Doubt, Value, low_bits};

/// One scalar, or a run of exact bytes within one word.
#[derive(Clone, Copy)]
pub struct OutputScalar {
    pub offset: usize,
    pub size: usize,
    pub value: Value,
}

#[derive(Clone, Copy)]
pub struct FloatRange {
    pub nearest: f64,
    pub error: f64,
}

impl FloatRange {
    pub fn low(self) -> f64 {
        self.nearest - self.error
    }

    pub fn high(self) -> f64 {
        self.nearest + self.error
    }
}

impl OutputScalar {
    pub fn words(self) -> Range<usize> {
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
