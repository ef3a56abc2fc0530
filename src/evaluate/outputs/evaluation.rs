//! What a run leaves behind, and comparing that with another run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use spirv::{BuiltIn, ExecutionModel};

use super::bytes::{OutputBytes, Stored};
use super::mismatch::{Mismatch, OutputName};
use super::scalar::OutputScalar;
use crate::data::{Binding, Expected, Outputs};
use crate::evaluate::number::value::{Doubt, InstructionNumber, Value};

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
    pub contents: BTreeMap<OutputName, OutputBytes>,
    pub written: BTreeSet<Written>,
    /// The instruction at which a guess chose a path or an address, after which little is known.
    pub first_guess: Option<InstructionNumber>,
    /// An instruction that reached outside an image.
    pub outside_image: Option<InstructionNumber>,
    pub steps: u64,
    pub stage: ExecutionModel,
    /// Set if it holds only for subgroups of this size.
    pub subgroup_size: Option<u32>,
}

impl Evaluation {
    /// The nearest value of each word, and `None` for one that cannot be known or was not written.
    pub fn outputs(&self) -> Outputs {
        let (buffers, images, outputs) = self.by_kind(OutputBytes::words);
        Outputs { buffers, outputs, images, subgroups: None }
    }

    pub fn expected(&self) -> Expected {
        let (buffers, images, outputs) = self.by_kind(OutputBytes::allowed);
        let (mut other_floats, ..) = self.by_kind(OutputBytes::other_floats);
        other_floats.retain(|_, floats| !floats.is_empty());
        Expected { buffers, outputs, images, other_floats, subgroup_size: self.subgroup_size }
    }

    /// The buffers, the images and the locations.
    fn by_kind<T>(
        &self,
        convert: fn(&OutputBytes) -> T,
    ) -> (BTreeMap<Binding, T>, BTreeMap<Binding, T>, BTreeMap<u32, T>) {
        let (mut buffers, mut images, mut locations) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for (name, contents) in &self.contents {
            match *name {
                OutputName::Buffer(binding) => buffers.insert(binding, convert(contents)),
                OutputName::Image(binding) => images.insert(binding, convert(contents)),
                OutputName::Location(location) => locations.insert(location, convert(contents)),
                OutputName::BuiltIn(_) => continue,
            };
        }
        (buffers, images, locations)
    }

    /// The most telling of all that it stores in the outputs that `is_shown` picks.
    pub fn stored_in(&self, is_shown: impl Fn(OutputName) -> bool) -> Stored {
        let shown = self.contents.iter().filter(|(name, _)| is_shown(**name));
        let at_least = if self.written.is_empty() { Stored::Nothing } else { Stored::Unknown };
        shown.map(|(_, contents)| contents.comparable()).fold(at_least, Stored::max)
    }

    pub fn stored(&self) -> Stored {
        self.stored_in(|_| true)
    }

    /// A tool may drop a store that changes nothing in a buffer, and the store of an undefined value.
    pub fn needs_store_to(&self, output: Written) -> bool {
        let (name, word) = match output {
            Written::Descriptor(_) => return false,
            Written::Location { location, component } => (OutputName::Location(location), component),
            Written::BuiltIn { built_in, index } => (OutputName::BuiltIn(built_in), index),
        };
        let scalar = self.contents.get(&name).and_then(|contents| contents.inexact.get(&(4 * word as usize)));
        !scalar.is_some_and(|scalar| scalar.doubt.is_undefined())
    }

    /// Keeps only what holds of `other` too, which is of the same module in other subgroups.
    pub fn widen(&mut self, other: Self) {
        for (name, contents) in &mut self.contents {
            contents.widen(other.contents.get(name).unwrap_or(&OutputBytes::default()));
        }
        self.written.extend(other.written);
        self.first_guess = self.first_guess.or(other.first_guess);
        self.outside_image = self.outside_image.or(other.outside_image);
        (self.steps, self.subgroup_size) = (self.steps.max(other.steps), None);
    }

    /// Whether all correct drivers agree on all that it writes, but for the rounding of floats.
    pub fn is_determinate(&self) -> bool {
        let is_unknown = |output: &OutputBytes| output.inexact.values().any(|scalar| scalar.doubt == Doubt::Unknown);
        self.first_guess.is_none() && !self.contents.values().any(is_unknown)
    }

    /// The first value of `seen` that the specification does not allow. What `seen` lacks is not compared.
    pub fn first_mismatch(&self, seen: &Outputs) -> Option<Mismatch> {
        for (&name, contents) in &self.contents {
            let Some(words) = words_of(seen, name) else { continue };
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
    pub fn first_difference(&self, other: &Self) -> Option<Mismatch> {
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
                    Doubt::Undefined(_) | Doubt::Unknown | Doubt::Address => {}
                    _ if seen.allows(bits, 0.0) => {}
                    _ if ours.allows(seen.value.bits, seen.range().map_or(0.0, |range| range.error)) => {}
                    _ => return Some(ours.mismatch(name, ours.describe(seen.value.bits))),
                }
            }
        }
        None
    }
}

/// What a driver shows of an output.
pub fn words_of(seen: &Outputs, name: OutputName) -> Option<&Vec<Option<u32>>> {
    match name {
        OutputName::Buffer(binding) => seen.buffers.get(&binding),
        OutputName::Image(binding) => seen.images.get(&binding),
        OutputName::Location(location) => seen.outputs.get(&location),
        OutputName::BuiltIn(_) => None,
    }
}
