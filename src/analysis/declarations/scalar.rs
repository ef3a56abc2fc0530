//! Scalar types, and the values that a user gives to specialization constants.

use std::fmt;
use std::str::FromStr;

use spirv::Op;

use crate::analysis::definitions::words_of;
use crate::module::Instruction;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarKind {
    Bool,
    Unsigned,
    Signed,
    Float,
    /// A float in an encoding other than IEEE 754, such as bfloat16.
    OtherFloat,
}

/// A value of this type is held in the low bits of a `u64`, and the other bits are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScalarType {
    pub kind: ScalarKind,
    /// 8, 16, 32 or 64. Vulkan passes a Boolean in 32.
    pub bits: u32,
}

impl ScalarType {
    pub(super) fn declared_by(instruction: &Instruction) -> Option<Self> {
        let (kind, bits) = match (instruction.op, &words_of(instruction)[..]) {
            (Op::TypeBool, _) => (ScalarKind::Bool, 32),
            (Op::TypeInt, &[bits, 0]) => (ScalarKind::Unsigned, bits),
            (Op::TypeInt, &[bits, _]) => (ScalarKind::Signed, bits),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => (ScalarKind::Float, bits),
            (Op::TypeFloat, &[bits, _encoding]) => (ScalarKind::OtherFloat, bits),
            _ => return None,
        };
        matches!(bits, 8 | 16 | 32 | 64).then_some(Self { kind, bits })
    }

    pub fn is_float(self) -> bool {
        self.kind == ScalarKind::Float
    }

    /// The bits that a value can have set, of which a Boolean has one.
    pub fn width(self) -> u32 {
        if self.kind == ScalarKind::Bool { 1 } else { self.bits }
    }

    pub fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    pub fn truncate(self, value: u64) -> u64 {
        value & u64::MAX >> (64 - self.bits)
    }

    pub fn sign_extend(self, value: u64) -> i64 {
        (value << (64 - self.bits)) as i64 >> (64 - self.bits)
    }

    /// The bits of the nearest float of this width.
    pub fn encode_float(self, value: f64) -> u64 {
        match self.bits {
            16 => half::f16::from_f64(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            ScalarKind::Bool => write!(out, "Boolean"),
            ScalarKind::Unsigned => write!(out, "{}-bit unsigned integer", self.bits),
            ScalarKind::Signed => write!(out, "{}-bit signed integer", self.bits),
            ScalarKind::Float => write!(out, "{}-bit float", self.bits),
            ScalarKind::OtherFloat => write!(out, "{}-bit float of another encoding than IEEE 754", self.bits),
        }
    }
}

/// The value of `--spec`, before the constant's type is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SpecValue {
    Bool(bool),
    Integer(i128),
    Float(f64),
}

impl SpecValue {
    /// The bits of this value in a constant of the type, if it fits.
    pub fn bits_as(self, scalar: ScalarType) -> Option<u64> {
        match (self, scalar.kind) {
            (Self::Bool(value), ScalarKind::Bool) => Some(value.into()),
            (Self::Integer(value @ (0 | 1)), ScalarKind::Bool) => Some(value as u64),
            (Self::Integer(value), ScalarKind::Signed | ScalarKind::Unsigned) => {
                // Signedness is only a hint in SPIR-V, so either reading of the bits will do.
                let range = -(1 << (scalar.bits - 1))..1 << scalar.bits;
                range.contains(&value).then(|| scalar.truncate(value as u64))
            }
            (Self::Integer(value), ScalarKind::Float) => Some(scalar.encode_float(value as f64)),
            (Self::Float(value), ScalarKind::Float) => Some(scalar.encode_float(value)),
            _ => None,
        }
    }
}

impl FromStr for SpecValue {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let integer = match text.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16),
            None => text.parse(),
        };
        (integer.map(Self::Integer))
            .or_else(|_| text.parse().map(Self::Bool))
            .or_else(|_| text.parse().map(Self::Float))
            .map_err(|_| format!("{text:?} is not a value such as 3, -1.5 or true"))
    }
}

impl fmt::Display for SpecValue {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(out, "{value}"),
            Self::Integer(value) => write!(out, "{value}"),
            // This keeps the point of `2.0`, so that the text reads back as a float.
            Self::Float(value) => write!(out, "{value:?}"),
        }
    }
}
