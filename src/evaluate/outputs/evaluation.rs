//! What a run leaves behind, and comparing that with another run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use spirv::{BuiltIn, ExecutionModel};

use super::bytes::{OutputBytes, OutputScalar};
use super::mismatch::{Mismatch, OutputName};
use crate::data::{Binding, Expected, Outputs};
use crate::evaluate::number::value::{Doubt, Value};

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
    pub(in crate::evaluate) contents: BTreeMap<OutputName, OutputBytes>,
    pub(in crate::evaluate) written: BTreeSet<Written>,
    /// Names the instruction at which a guess chose a path or an address, after which little is known.
    pub first_guess: Option<String>,
    pub steps: u64,
    pub stage: ExecutionModel,
}

impl Evaluation {
    /// The nearest value of each word, and `None` for one that cannot be known or was not written.
    pub fn outputs(&self) -> Outputs {
        let (buffers, outputs) = self.by_kind(OutputBytes::words);
        #[allow(clippy::needless_update)]
        Outputs { buffers, outputs, ..Default::default() }
    }

    pub fn expected(&self) -> Expected {
        let (buffers, outputs) = self.by_kind(OutputBytes::allowed);
        #[allow(clippy::needless_update)]
        Expected { buffers, outputs, ..Default::default() }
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
    pub(in crate::evaluate) fn first_difference(&self, other: &Self) -> Option<Mismatch> {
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
