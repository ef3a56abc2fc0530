//! The values of constants after specialization, as far as array lengths and workgroup sizes need them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, Op};

use super::globals::{Globals, words_of};
use super::scalar::{ScalarType, SpecValue};
use crate::module::{Id, Instruction};

#[derive(Clone, Copy, Debug)]
pub struct SpecConstant {
    pub spec_id: u32,
    pub constant: Id,
    pub scalar: ScalarType,
    /// The bits of the user's value, if there is one that fits the type.
    pub given: Option<u64>,
}

#[derive(Clone, Copy)]
struct ScalarConstant {
    scalar: ScalarType,
    bits: u64,
}

#[derive(Default)]
pub struct Constants {
    scalars: FxHashMap<Id, ScalarConstant>,
    composites: FxHashMap<Id, Vec<Id>>,
    pub specializable: Vec<SpecConstant>,
}

impl Constants {
    pub fn new(globals: &Globals, specializations: &BTreeMap<u32, SpecValue>) -> Self {
        let mut constants = Self::default();
        for instruction in globals.instructions {
            let (Some(id), Some(ty)) = (instruction.id, instruction.ty) else { continue };
            if instruction.is_composite() {
                constants.composites.insert(id, words_of(instruction).to_vec());
            }
            let Some(scalar) = globals.definition(ty).and_then(ScalarType::declared_by) else { continue };
            let mut bits = constants.default_bits(instruction);
            if let Some(spec_id) = globals.decoration(id, Decoration::SpecId) {
                let given = specializations.get(&spec_id).and_then(|value| value.bits_as(scalar));
                constants.specializable.push(SpecConstant { spec_id, constant: id, scalar, given });
                bits = given.or(bits);
            }
            if let Some(bits) = bits {
                constants.scalars.insert(id, ScalarConstant { scalar, bits: scalar.truncate(bits) });
            }
        }
        constants
    }

    pub fn number(&self, id: Id) -> Option<u32> {
        self.scalars.get(&id)?.bits.try_into().ok()
    }

    /// The constant that is decorated as the workgroup size, which overrides the execution mode.
    pub fn workgroup_size(&self, globals: &Globals) -> Option<[u32; 3]> {
        let is_size = |id: &Id| globals.decoration(*id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32);
        let id = self.composites.keys().copied().filter(is_size).min()?;
        let [x, y, z] = self.composites[&id][..] else { return None };
        Some([self.number(x)?, self.number(y)?, self.number(z)?])
    }

    fn default_bits(&self, instruction: &Instruction) -> Option<u64> {
        match (instruction.op, &words_of(instruction)[..]) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => Some(1),
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => Some(0),
            (Op::Constant | Op::SpecConstant, &[low]) => Some(low.into()),
            (Op::Constant | Op::SpecConstant, &[low, high]) => Some(u64::from(high) << 32 | u64::from(low)),
            (Op::SpecConstantOp, &[op, ref operands @ ..]) => self.fold(Op::from_u32(op)?, operands),
            _ => None,
        }
    }

    fn fold(&self, op: Op, operands: &[u32]) -> Option<u64> {
        let value = |id| self.scalars.get(&id).copied();
        match (op, operands) {
            (Op::CompositeExtract, &[mut part, ref indices @ ..]) => {
                for index in indices {
                    part = *self.composites.get(&part)?.get(*index as usize)?;
                }
                Some(value(part)?.bits)
            }
            (Op::Select, &[condition, yes, no]) => {
                Some(value(if value(condition)?.bits != 0 { yes } else { no })?.bits)
            }
            (_, &[only]) => fold_unary(op, value(only)?),
            (_, &[left, right]) => fold_binary(op, value(left)?, value(right)?),
            _ => None,
        }
    }
}

fn fold_unary(op: Op, ScalarConstant { scalar, bits }: ScalarConstant) -> Option<u64> {
    Some(match op {
        Op::UConvert => bits,
        Op::SConvert => scalar.sign_extend(bits) as u64,
        Op::SNegate => bits.wrapping_neg(),
        Op::Not => !bits,
        Op::LogicalNot => bits ^ 1,
        _ => return None,
    })
}

fn fold_binary(op: Op, left: ScalarConstant, right: ScalarConstant) -> Option<u64> {
    let (a, b) = (left.bits, right.bits);
    let (signed_a, signed_b) = (left.scalar.sign_extend(a), right.scalar.sign_extend(b));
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
