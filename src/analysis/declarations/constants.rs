//! The values of constants, with the operations on integers and Booleans that a specialization constant may use.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirv::Op;

use super::scalar::ScalarType;
use super::types::{Shape, TypeLayout};
use crate::analysis::definitions::words_of;
use crate::module::{Id, Instruction};

#[derive(Clone, Copy, Debug)]
pub struct SpecConstant {
    pub spec_id: u32,
    pub constant: Id,
    pub scalar: ScalarType,
    /// The bits of the user's value, if there is one that fits the type.
    pub given: Option<u64>,
}

#[derive(Clone, Debug)]
pub enum Constant {
    Scalar {
        scalar: ScalarType,
        bits: u64,
    },
    /// A part is `None` if its value is not known. The parts are nested no deeper than their type.
    Composite {
        parts: Arc<[Option<Constant>]>,
        depth: u32,
    },
}

type Known = FxHashMap<Id, Constant>;

impl Constant {
    pub fn bits(&self) -> Option<u64> {
        self.typed_bits().map(|(_, bits)| bits)
    }

    fn typed_bits(&self) -> Option<(ScalarType, u64)> {
        if let Self::Scalar { scalar, bits } = *self { Some((scalar, bits)) } else { None }
    }

    pub fn part(&self, index: u32) -> Option<&Self> {
        self.parts().get(index as usize)?.as_ref()
    }

    fn parts(&self) -> &[Option<Self>] {
        if let Self::Composite { parts, .. } = self { parts } else { &[] }
    }

    fn depth(&self) -> u32 {
        if let Self::Composite { depth, .. } = self { *depth } else { 0 }
    }

    fn composite(parts: impl Iterator<Item = Option<Self>>) -> Self {
        let parts: Arc<[_]> = parts.collect();
        Self::Composite { depth: 1 + parts.iter().flatten().map(Self::depth).max().unwrap_or(0), parts }
    }

    /// A scalar or a vector, from the bits of each component.
    fn of_components(ty: &TypeLayout, bits: impl Fn(u32) -> Option<u64>) -> Option<Self> {
        let component = |scalar: ScalarType, index| Some(Self::Scalar { scalar, bits: scalar.truncate(bits(index)?) });
        match ty.shape {
            Shape::Scalar(scalar) => component(scalar, 0),
            Shape::Vector { scalar, count, .. } => Some(Self::composite((0..count).map(|at| component(scalar, at)))),
            _ => None,
        }
    }

    /// The value before any specialization of its own. `known` has the earlier constants.
    pub(super) fn declared_by(instruction: &Instruction, ty: &TypeLayout, known: &Known) -> Option<Self> {
        let all = |bits| Self::of_components(ty, |_| Some(bits));
        let value = match (instruction.op, &words_of(instruction)[..]) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => all(1),
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => all(0),
            (Op::Constant | Op::SpecConstant, &[low]) => all(low.into()),
            (Op::Constant | Op::SpecConstant, &[low, high]) => all(u64::from(high) << 32 | u64::from(low)),
            (Op::ConstantComposite | Op::SpecConstantComposite, parts) => {
                Some(Self::composite(parts.iter().map(|part| known.get(part).cloned())))
            }
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, [part]) => {
                all(known.get(part)?.bits()?)
            }
            (Op::SpecConstantOp, &[op, ref operands @ ..]) => Self::fold(Op::from_u32(op)?, operands, ty, known),
            _ => None,
        };
        value.filter(|value| value.depth() <= ty.depth)
    }

    fn fold(op: Op, operands: &[u32], ty: &TypeLayout, known: &Known) -> Option<Self> {
        // A scalar operand serves every component.
        let component = |id, index| known.get(&id).and_then(|whole| whole.part(index).unwrap_or(whole).typed_bits());
        match (op, operands) {
            (Op::CompositeExtract, [whole, indexes @ ..]) => {
                indexes.iter().try_fold(known.get(whole)?, |whole, index| whole.part(*index)).cloned()
            }
            (Op::CompositeInsert, [part, whole, indexes @ ..]) => {
                known.get(whole)?.with_part(indexes, known.get(part)?)
            }
            (Op::VectorShuffle, [first, second, picks @ ..]) => {
                let both = known.get(first)?.parts().iter().chain(known.get(second)?.parts());
                Some(Self::composite(picks.iter().map(|pick| both.clone().nth(*pick as usize)?.clone())))
            }
            (Op::Select, &[condition, yes, no]) => Self::of_components(ty, |at| {
                Some(component(if component(condition, at)?.1 != 0 { yes } else { no }, at)?.1)
            }),
            (_, &[only]) => Self::of_components(ty, |at| {
                component(only, at).and_then(|(scalar, bits)| fold_unary(op, scalar, bits))
            }),
            (_, &[a, b]) => Self::of_components(ty, |at| fold_binary(op, component(a, at)?, component(b, at)?)),
            _ => None,
        }
    }

    fn with_part(&self, indexes: &[u32], new: &Self) -> Option<Self> {
        let Some((&index, deeper)) = indexes.split_first() else { return Some(new.clone()) };
        let mut parts = self.parts().to_vec();
        *parts.get_mut(index as usize)? =
            if deeper.is_empty() { Some(new.clone()) } else { self.part(index)?.with_part(deeper, new) };
        Some(Self::composite(parts.into_iter()))
    }
}

fn fold_unary(op: Op, scalar: ScalarType, bits: u64) -> Option<u64> {
    Some(match op {
        Op::UConvert => bits,
        Op::SConvert => scalar.sign_extend(bits) as u64,
        Op::SNegate => bits.wrapping_neg(),
        Op::Not => !bits,
        Op::LogicalNot => bits ^ 1,
        _ => return None,
    })
}

fn fold_binary(op: Op, (left, a): (ScalarType, u64), (right, b): (ScalarType, u64)) -> Option<u64> {
    let (signed_a, signed_b) = (left.sign_extend(a), right.sign_extend(b));
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::SDiv => signed_a.checked_div(signed_b)? as u64,
        Op::SRem => signed_a.checked_rem(signed_b)? as u64,
        Op::SMod => signed_a.checked_rem(signed_b)?.checked_add(signed_b)?.checked_rem(signed_b)? as u64,
        Op::ShiftLeftLogical => a.checked_shl(b.try_into().ok()?)?,
        Op::ShiftRightLogical => a.checked_shr(b.try_into().ok()?)?,
        Op::ShiftRightArithmetic => signed_a.checked_shr(b.try_into().ok()?)? as u64,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}
