//! Integer arithmetic, bits and comparisons.

use spirv::{Decoration, GlslStd450Op, Op};

use crate::evaluate::lower::builder::{Lowered, require};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::machine::diagnostics::Effect;
use crate::evaluate::number::value::{Doubt, Int, Origin, UndefinedKind, Value, joint_doubt, low_bits};

type OfTwo = fn([Int; 2]) -> Option<u64>;

pub fn lower(op: Op, it: &mut Operation) -> Option<Lowered> {
    if let Some(compute) = without_wrap(op, it) {
        return Some(it.on_integers(compute));
    }
    Some(match op {
        Op::IAdd | Op::ISub if it.result().is_ok_and(|result| result.ty.smallest == 8) => add_wide(it, op == Op::ISub),
        Op::IAdd => it.on_integers(|[a, b]| Some(a.bits.wrapping_add(b.bits))),
        Op::ISub => it.on_integers(|[a, b]| Some(a.bits.wrapping_sub(b.bits))),
        Op::IMul => it.on_integers(|[a, b]| Some(a.bits.wrapping_mul(b.bits))),
        Op::SNegate if it.is_decorated(Decoration::NoSignedWrap) => it.on_integers(|[a]| signed_fit(-wide(a), a)),
        Op::SNegate => it.on_integers(|[a]| Some(a.bits.wrapping_neg())),
        Op::UDiv => divide(it, false, |[a, b]| a.bits.checked_div(b.bits)),
        Op::UMod => divide(it, false, |[a, b]| a.bits.checked_rem(b.bits)),
        Op::SDiv => divide(it, true, |[a, b]| signed_fit(a.signed().checked_div(b.signed())?.into(), a)),
        // Vulkan leaves both undefined for a negative operand, unless a device feature is enabled.
        Op::SRem | Op::SMod => divide(it, true, |[a, b]| (a.signed() >= 0 && b.signed() > 0).then(|| a.bits % b.bits)),

        Op::IAddCarry => with_high_part(it, |[a, b]| Some(a.bits.wrapping_add(b.bits)), carry),
        Op::ISubBorrow => {
            with_high_part(it, |[a, b]| Some(a.bits.wrapping_sub(b.bits)), |[a, b]| truth(a.bits < b.bits))
        }
        Op::UMulExtended => with_high_part(it, |[a, b]| Some(a.bits.wrapping_mul(b.bits)), unsigned_high_product),
        Op::SMulExtended => with_high_part(it, |[a, b]| Some(a.bits.wrapping_mul(b.bits)), signed_high_product),

        Op::Not => it.on_integers(|[a]| Some(!a.bits)),
        Op::BitwiseAnd => it.on_integers(|[a, b]| Some(a.bits & b.bits)),
        Op::BitwiseOr => it.on_integers(|[a, b]| Some(a.bits | b.bits)),
        Op::BitwiseXor => it.on_integers(|[a, b]| Some(a.bits ^ b.bits)),
        Op::ShiftLeftLogical => it.on_integers(|[a, by]| Some(a.bits << shift(a, by)?)),
        Op::ShiftRightLogical => it.on_integers(|[a, by]| Some(a.bits >> shift(a, by)?)),
        Op::ShiftRightArithmetic => it.on_integers(|[a, by]| Some((a.signed() >> shift(a, by)?) as u64)),
        Op::BitReverse => it.on_integers(|[a]| Some(a.bits.reverse_bits() >> (u64::BITS - a.width))),
        Op::BitCount => it.on_integers(|[a]| Some(a.bits.count_ones().into())),
        Op::BitFieldInsert => it.on_integers(insert_field),
        Op::BitFieldUExtract => it.on_integers(|[base, offset, count]| Some(field(base, offset, count)?.bits)),
        Op::BitFieldSExtract => {
            it.on_integers(|[base, offset, count]| Some(field(base, offset, count)?.signed() as u64))
        }

        Op::IEqual => it.on_integers(|[a, b]| truth(a.bits == b.bits)),
        Op::INotEqual => it.on_integers(|[a, b]| truth(a.bits != b.bits)),
        Op::ULessThan => it.on_integers(|[a, b]| truth(a.bits < b.bits)),
        Op::ULessThanEqual => it.on_integers(|[a, b]| truth(a.bits <= b.bits)),
        Op::UGreaterThan => it.on_integers(|[a, b]| truth(a.bits > b.bits)),
        Op::UGreaterThanEqual => it.on_integers(|[a, b]| truth(a.bits >= b.bits)),
        Op::SLessThan => it.on_integers(|[a, b]| truth(a.signed() < b.signed())),
        Op::SLessThanEqual => it.on_integers(|[a, b]| truth(a.signed() <= b.signed())),
        Op::SGreaterThan => it.on_integers(|[a, b]| truth(a.signed() > b.signed())),
        Op::SGreaterThanEqual => it.on_integers(|[a, b]| truth(a.signed() >= b.signed())),
        _ => return None,
    })
}

pub fn lower_glsl(op: GlslStd450Op, it: &mut Operation) -> Option<Lowered> {
    use GlslStd450Op::*;
    Some(match op {
        SAbs => it.on_integers(|[a]| Some(a.signed().unsigned_abs())),
        SSign => it.on_integers(|[a]| Some(a.signed().signum() as u64)),
        UMin => it.on_integers(|[a, b]| Some(a.bits.min(b.bits))),
        UMax => it.on_integers(|[a, b]| Some(a.bits.max(b.bits))),
        SMin => it.on_integers(|[a, b]| Some(a.signed().min(b.signed()) as u64)),
        SMax => it.on_integers(|[a, b]| Some(a.signed().max(b.signed()) as u64)),
        UClamp => it.on_integers(|[a, low, high]| clamp(a.bits, low.bits, high.bits)),
        SClamp => it.on_integers(|[a, low, high]| Some(clamp(a.signed(), low.signed(), high.signed())? as u64)),
        FindILsb => it.on_integers(|[a]| Some(highest_bit(a.bits & a.bits.wrapping_neg()))),
        FindUMsb => it.on_integers(|[a]| Some(highest_bit(a.bits))),
        FindSMsb => it.on_integers(|[a]| Some(highest_bit(a.signed().max(!a.signed()) as u64))),
        _ => return None,
    })
}

/// An address stays one when a known number is added to it.
fn add_wide(it: &mut Operation, subtracts: bool) -> Lowered {
    let (arguments, result) = (it.arguments()?, it.result()?);
    it.componentwise(&arguments, &result, move |[a, b]| {
        let doubt = match (a.doubt, b.doubt) {
            (Doubt::Address, Doubt::None) => Doubt::Address,
            (Doubt::None, Doubt::Address) if !subtracts => Doubt::Address,
            _ => joint_doubt(&[a, b]),
        };
        Value { bits: if subtracts { a.bits.wrapping_sub(b.bits) } else { a.bits.wrapping_add(b.bits) }, doubt }
    })
}

/// A divisor of zero, or a quotient that overflows, is undefined behaviour even if nothing uses the result.
fn divide(it: &mut Operation, is_signed: bool, compute: impl Fn([Int; 2]) -> Option<u64> + 'static) -> Lowered {
    let (arguments, result) = (it.arguments()?, it.result()?);
    let [dividend, divisor] = &arguments;
    require(dividend.len() == divisor.len())?;
    let (minus_one, at) = (low_bits(divisor.number()?.width()), it.at);
    let (dividends, divisors) = (dividend.range(), divisor.range());
    // A specialization constant may be one of several, of which the shader uses only those that make sense.
    if !it.builder.is_declaring {
        it.emit(0, move |processor| {
            for (dividend, divisor) in dividends.clone().zip(divisors.clone()) {
                let (dividend, divisor) = (processor.registers[dividend], processor.registers[divisor]);
                let overflows = is_signed && divisor.bits == minus_one && dividend.bits == minus_one / 2 + 1;
                if let Doubt::Undefined(origin) = divisor.doubt {
                    processor.diagnostics.report(origin, Effect::Divisor, at);
                } else if divisor.bits == 0 || overflows {
                    let is_certain = divisor.doubt.is_none() && (!overflows || dividend.doubt.is_none());
                    processor.diagnostics.report(
                        Origin { kind: UndefinedKind::Domain, at, is_certain },
                        Effect::Immediate,
                        at,
                    );
                }
            }
        });
    }
    it.on_these_integers(&arguments, &result, compute)
}

/// The operation, if a decoration makes it undefined where it wraps.
fn without_wrap(op: Op, it: &Operation) -> Option<impl Fn([Int; 2]) -> Option<u64> + use<>> {
    let (signed, unsigned): (OfTwo, OfTwo) = match op {
        Op::IAdd => (|[a, b]| signed_fit(wide(a) + wide(b), a), |[a, b]| unsigned_fit(a.bits.checked_add(b.bits)?, a)),
        Op::ISub => (|[a, b]| signed_fit(wide(a) - wide(b), a), |[a, b]| a.bits.checked_sub(b.bits)),
        Op::IMul => (|[a, b]| signed_fit(wide(a) * wide(b), a), |[a, b]| unsigned_fit(a.bits.checked_mul(b.bits)?, a)),
        Op::ShiftLeftLogical => (
            |[a, by]| signed_fit(wide(a) << shift(a, by)?, a),
            |[a, by]| unsigned_fit(a.bits.checked_mul(1 << shift(a, by)?)?, a),
        ),
        _ => return None,
    };
    let [first, second] = match (it.is_decorated(Decoration::NoSignedWrap), it.is_decorated(Decoration::NoUnsignedWrap))
    {
        (true, true) => [signed, unsigned],
        (true, false) => [signed; 2],
        (false, true) => [unsigned; 2],
        (false, false) => return None,
    };
    Some(move |operands| first(operands).and(second(operands)))
}

fn truth(holds: bool) -> Option<u64> {
    Some(holds.into())
}

fn wide(number: Int) -> i128 {
    number.signed().into()
}

fn signed_fit(number: i128, like: Int) -> Option<u64> {
    let limit = 1 << (like.width - 1);
    (-limit..limit).contains(&number).then_some(number as u64)
}

fn unsigned_fit(number: u64, like: Int) -> Option<u64> {
    (number <= low_bits(like.width)).then_some(number)
}

fn clamp<T: Ord>(number: T, low: T, high: T) -> Option<T> {
    (low <= high).then(|| number.clamp(low, high))
}

fn shift(base: Int, by: Int) -> Option<u64> {
    (by.bits < base.width.into()).then_some(by.bits)
}

/// Gives -1 for zero.
fn highest_bit(bits: u64) -> u64 {
    bits.checked_ilog2().map_or(u64::MAX, u64::from)
}

fn field(base: Int, offset: Int, count: Int) -> Option<Int> {
    if offset.bits.checked_add(count.bits)? > base.width.into() {
        return None;
    }
    let count = count.bits as u32;
    Some(Int { bits: base.bits.unbounded_shr(offset.bits as u32) & low_bits(count), width: count.max(1) })
}

fn insert_field([base, insert, offset, count]: [Int; 4]) -> Option<u64> {
    field(base, offset, count)?;
    let placed = |bits: u64| bits.unbounded_shl(offset.bits as u32);
    let mask = placed(low_bits(count.bits as u32));
    Some(base.bits & !mask | placed(insert.bits) & mask)
}

fn with_high_part(it: &mut Operation, low: OfTwo, high: OfTwo) -> Lowered {
    let (arguments, [low_part, high_part]) = (it.arguments()?, it.result_pair()?);
    it.on_these_integers(&arguments, &low_part, low)?;
    it.on_these_integers(&arguments, &high_part, high)
}

fn carry([a, b]: [Int; 2]) -> Option<u64> {
    Some(((u128::from(a.bits) + u128::from(b.bits)) >> a.width) as u64)
}

fn unsigned_high_product([a, b]: [Int; 2]) -> Option<u64> {
    Some(((u128::from(a.bits) * u128::from(b.bits)) >> a.width) as u64)
}

fn signed_high_product([a, b]: [Int; 2]) -> Option<u64> {
    Some(((wide(a) * wide(b)) >> a.width) as u64)
}
