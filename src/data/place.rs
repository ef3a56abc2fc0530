//! Where a value lies, told without names, so that it stays there once a module has lost them.

use std::fmt;
use std::str::FromStr;

use crate::analysis::interface::{Binding, ScalarKind, ScalarType, SpecValue};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Block {
    PushConstants,
    Buffer(Binding),
    /// A stage's input at this location, or a uniform of OpenGL.
    Input(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub block: Block,
    /// In bytes, but in components for an input.
    pub offset: u32,
}

/// A value that takes the place of a generated one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting {
    pub scalar: ScalarType,
    pub bits: u64,
}

impl fmt::Display for Block {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::PushConstants => write!(out, "push"),
            Self::Buffer(binding) => write!(out, "{binding}"),
            Self::Input(location) => write!(out, "input.{location}"),
        }
    }
}

/// Written as `BLOCK@OFFSET`, such as `push@4`, `0.1@16` or `input.2@0`.
impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}@{}", self.block, self.offset)
    }
}

impl FromStr for Place {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (block, offset) = text.split_once('@').ok_or(())?;
        let block = match block.strip_prefix("input.") {
            Some(location) => Block::Input(location.parse().map_err(drop)?),
            None if block == "push" => Block::PushConstants,
            None => Block::Buffer(block.parse().map_err(drop)?),
        };
        Ok(Self { block, offset: offset.parse().map_err(drop)? })
    }
}

impl Setting {
    /// The value as a user would write it. It reads back as the same bits, unless it is a NaN.
    pub fn value(self) -> SpecValue {
        let Self { scalar, bits } = self;
        match scalar.kind {
            ScalarKind::Bool => SpecValue::Bool(bits != 0),
            // By way of the shortest text, so that 0.1 does not show the digits of its rounding.
            ScalarKind::Float if scalar.bits == 32 => {
                SpecValue::Float(f32::from_bits(bits as u32).to_string().parse().unwrap_or(f64::NAN))
            }
            ScalarKind::Float => SpecValue::Float(number(scalar, bits)),
            ScalarKind::Signed => SpecValue::Integer(scalar.sign_extend(bits).into()),
            ScalarKind::Unsigned | ScalarKind::OtherFloat => SpecValue::Integer(bits.into()),
        }
    }
}

/// Such as `u32` or `f16`. A float of another encoding is given by its bits.
pub fn type_name(scalar: ScalarType) -> String {
    match scalar.kind {
        ScalarKind::Bool => "bool".into(),
        ScalarKind::Float => format!("f{}", scalar.bits),
        ScalarKind::Signed => format!("i{}", scalar.bits),
        ScalarKind::Unsigned | ScalarKind::OtherFloat => format!("u{}", scalar.bits),
    }
}

pub fn type_named(name: &str) -> Option<ScalarType> {
    let kinds = [ScalarKind::Bool, ScalarKind::Unsigned, ScalarKind::Signed, ScalarKind::Float];
    let types = kinds.into_iter().flat_map(|kind| [32, 16, 64, 8].map(|bits| ScalarType { kind, bits }));
    types.filter(|_| name != "f8").find(|scalar| type_name(*scalar) == name)
}

/// The number that the bits of a scalar stand for, rounded if it is an integer of more than 53 bits.
pub fn number(scalar: ScalarType, bits: u64) -> f64 {
    match (scalar.kind, scalar.bits) {
        (ScalarKind::Float, 16) => half::f16::from_bits(bits as u16).into(),
        (ScalarKind::Float, 32) => f32::from_bits(bits as u32).into(),
        (ScalarKind::Float, _) => f64::from_bits(bits),
        (ScalarKind::Signed, _) => scalar.sign_extend(bits) as f64,
        _ => bits as f64,
    }
}
