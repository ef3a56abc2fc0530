//! What a run leaves behind, and which other results the specification allows.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::{Range, RangeInclusive};

use spirv::{BuiltIn, ExecutionModel};

use super::format::FloatFormat;
use super::value::{Doubt, Value, low_bits};
use crate::data::{Allowed, Binding, Expected, Outputs};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OutputName {
    Buffer(Binding),
    Location(u32),
    /// A driver does not show these.
    BuiltIn(BuiltIn),
}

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
struct OutputScalar {
    offset: usize,
    size: usize,
    value: Value,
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

    fn scalars(&self) -> impl Iterator<Item = OutputScalar> {
        std::iter::successors(self.scalar(0), |last| self.scalar(last.offset + last.size))
    }

    fn words(&self) -> Vec<Option<u32>> {
        let mut words: Vec<_> = self.bytes.as_chunks().0.iter().map(|word| Some(u32::from_le_bytes(*word))).collect();
        for scalar in self.scalars().filter(|scalar| scalar.range().is_none() && !scalar.value.doubt.is_none()) {
            words[scalar.words()].fill(None);
        }
        words
    }

    fn allowed(&self) -> Vec<Allowed> {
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
struct FloatRange {
    nearest: f64,
    error: f64,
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

    fn range(self) -> Option<FloatRange> {
        let Doubt::Rounded(rounding) = self.value.doubt else { return None };
        Some(FloatRange { nearest: self.format().decode(self.value.bits), error: rounding.error.into() })
    }

    /// The bits that `words` have in its place.
    fn bits_in(self, words: &[Option<u32>]) -> Option<u64> {
        let mut bits = 0u128;
        for word in words.get(self.words())?.iter().rev() {
            bits = bits << 32 | u128::from((*word)?);
        }
        Some((bits >> (self.offset % 4 * 8)) as u64 & low_bits(8 * self.size as u32))
    }

    /// Whether it may be `bits`, give or take `slack` if it is a float.
    fn allows(self, bits: u64, slack: f64) -> bool {
        match (self.value.doubt, self.range()) {
            (_, Some(range)) => (self.format().decode(bits) - range.nearest).abs() <= range.error + slack,
            (Doubt::None, _) if slack > 0.0 => {
                (self.format().decode(bits) - self.format().decode(self.value.bits)).abs() <= slack
            }
            (Doubt::None, _) => bits == self.value.bits,
            _ => true,
        }
    }

    fn describe(self, bits: u64) -> String {
        let hexadecimal = format!("{bits:#0width$x}", width = 2 + 2 * self.size);
        match self.range() {
            Some(_) if self.size == 8 => format!("{:?} ({hexadecimal})", self.format().decode(bits)),
            Some(_) => format!("{:?} ({hexadecimal})", self.format().decode(bits) as f32),
            None => format!("{bits} ({hexadecimal})"),
        }
    }

    fn mismatch(self, output: OutputName, seen: String) -> Mismatch {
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

/// A value that the specification does not allow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub output: OutputName,
    /// In bytes, as is the size.
    pub offset: usize,
    pub size: usize,
    pub is_float: bool,
    /// The right bits. For a float, the sign is taken out of the bits and given to the number.
    pub allowed: RangeInclusive<i64>,
    expected: String,
    seen: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { output, offset, size, expected, seen, .. } = self;
        let word = offset / 4;
        match output {
            OutputName::Buffer(binding) if *size != 4 => {
                write!(out, "the {}-bit value at byte {offset} of buffer {binding}", 8 * size)?;
            }
            OutputName::BuiltIn(built_in) => write!(out, "component {word} of the built-in {built_in:?}")?,
            OutputName::Buffer(binding) => write!(out, "word {word} of buffer {binding}")?,
            OutputName::Location(location) => write!(out, "component {word} of output {location}")?,
        }
        write!(out, " is {seen}, but should be {expected}")
    }
}

/// Something that a shader writes, and that a harness may read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Written {
    Descriptor(Binding),
    Location { location: u32, component: u32 },
    BuiltIn { built_in: BuiltIn, index: u32 },
}

impl fmt::Display for Written {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Descriptor(binding) => write!(out, "binding {binding}"),
            Self::Location { location, component } => write!(out, "component {component} of output {location}"),
            Self::BuiltIn { built_in, index } => write!(out, "component {index} of the built-in {built_in:?}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Evaluation {
    pub(super) contents: BTreeMap<OutputName, OutputBytes>,
    pub(super) written: BTreeSet<Written>,
    /// Names the instruction at which a guess chose a path or an address, after which little is known.
    pub first_guess: Option<String>,
    pub steps: u64,
    pub stage: ExecutionModel,
}

impl Evaluation {
    /// The nearest value of each word, and `None` for one that cannot be known or was not written.
    pub fn outputs(&self) -> Outputs {
        let (buffers, outputs) = self.by_kind(OutputBytes::words);
        Outputs { buffers, outputs }
    }

    pub fn expected(&self) -> Expected {
        let (buffers, outputs) = self.by_kind(OutputBytes::allowed);
        Expected { buffers, outputs }
    }

    fn by_kind<T>(&self, convert: fn(&OutputBytes) -> T) -> (BTreeMap<Binding, T>, BTreeMap<u32, T>) {
        let (mut buffers, mut locations) = (BTreeMap::new(), BTreeMap::new());
        for (name, contents) in &self.contents {
            match *name {
                OutputName::Buffer(binding) => buffers.insert(binding, convert(contents)),
                OutputName::Location(location) => locations.insert(location, convert(contents)),
                OutputName::BuiltIn(_) => continue,
            };
        }
        (buffers, locations)
    }

    /// Whether it writes anything that can be compared.
    pub fn has_result(&self) -> bool {
        self.written.iter().any(|written| {
            let name = match *written {
                Written::Descriptor(binding) => OutputName::Buffer(binding),
                Written::Location { location, .. } => OutputName::Location(location),
                Written::BuiltIn { built_in, .. } => OutputName::BuiltIn(built_in),
            };
            self.contents.get(&name).is_some_and(|contents| !contents.is_unknown)
        })
    }

    /// Whether all correct drivers agree on all that it writes, but for the rounding of floats.
    pub fn is_determinate(&self) -> bool {
        let is_unknown = |output: &OutputBytes| output.inexact.values().any(|scalar| scalar.doubt == Doubt::Unknown);
        self.first_guess.is_none() && !self.contents.values().any(is_unknown)
    }

    /// The first value of `seen` that the specification does not allow. What `seen` lacks is not compared.
    pub fn first_mismatch(&self, seen: &Outputs) -> Option<Mismatch> {
        for (&name, contents) in &self.contents {
            let words = match name {
                OutputName::Buffer(binding) => seen.buffers.get(&binding),
                OutputName::Location(location) => seen.outputs.get(&location),
                OutputName::BuiltIn(_) => None,
            };
            let Some(words) = words else { continue };
            for scalar in contents.scalars() {
                if let Some(bits) = scalar.bits_in(words)
                    && !scalar.allows(bits, 0.0)
                {
                    return Some(scalar.mismatch(name, scalar.describe(bits)));
                }
            }
        }
        None
    }

    /// The first value that `other` can never have in common with this one, or leaves undefined.
    pub(super) fn first_difference(&self, other: &Self) -> Option<Mismatch> {
        for (&name, contents) in self.contents.iter().filter(|(_, contents)| !contents.is_unknown) {
            let Some(theirs) = other.contents.get(&name).filter(|theirs| !theirs.is_unknown) else { continue };
            let words = contents.words();
            for seen in theirs.scalars() {
                let Some(bits) = seen.bits_in(&words) else { continue };
                let doubt = match contents.inexact.range(..seen.offset + seen.size).next_back() {
                    Some((&start, ours)) if start == seen.offset && ours.size == seen.size => ours.doubt,
                    // The two do not even agree on where the scalars lie.
                    Some((&start, ours)) if start + ours.size > seen.offset => continue,
                    _ => Doubt::None,
                };
                let ours = OutputScalar { value: Value { bits, doubt }, ..seen };
                match seen.value.doubt {
                    Doubt::Undefined(origin) if origin.is_certain => {
                        return Some(ours.mismatch(name, "undefined".into()));
                    }
                    Doubt::Undefined(_) | Doubt::Unknown => {}
                    _ if seen.allows(bits, 0.0) => {}
                    _ if ours.allows(seen.value.bits, seen.range().map_or(0.0, |range| range.error)) => {}
                    _ => return Some(ours.mismatch(name, ours.describe(seen.value.bits))),
                }
            }
        }
        None
    }
}
