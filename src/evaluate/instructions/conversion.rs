//! From one type of number to another.

use spirv::Op;

use crate::analysis::declarations::ScalarType;
use crate::evaluate::lower::builder::{LowerError, Lowered, Register, require};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::machine::processor::Processor;
use crate::evaluate::number::format::{FloatFormat, power_of_two};
use crate::evaluate::number::functions::trunc;
use crate::evaluate::number::real::Real;
use crate::evaluate::number::value::{
    Doubt, InstructionNumber, Int, Origin, UndefinedKind, Value, joint_doubt, low_bits,
};

pub fn lower(op: Op, it: &mut Operation) -> Option<Lowered> {
    Some(match op {
        Op::UConvert => it.on_integers(|[a]| Some(a.bits)),
        Op::SConvert => it.on_integers(|[a]| Some(a.signed() as u64)),
        Op::ConvertUToF => to_float(it, |a| a.bits.into()),
        Op::ConvertSToF => to_float(it, |a| a.signed().into()),
        Op::ConvertFToU => to_integer(it, false),
        Op::ConvertFToS => to_integer(it, true),
        Op::FConvert => between_floats(it),
        Op::Bitcast | Op::ConvertUToPtr | Op::ConvertPtrToU => reinterpret(it),
        _ => return None,
    })
}

fn to_float(it: &mut Operation, read: fn(Int) -> i128) -> Lowered {
    let (arguments, result) = (it.arguments::<1>()?, it.result()?);
    let (width, format, at) = (arguments[0].number()?.width(), it.format(&result)?, it.at);
    it.componentwise(&arguments, &result, move |[value]| {
        let whole = read(Int { bits: value.bits, width });
        let lost = (whole as f64 as i128 - whole).abs() as f64;
        Real::within(whole as f64, lost, format).rounded().write(at).depending_on(value.bit_doubt())
    })
}

fn to_integer(it: &mut Operation, is_signed: bool) -> Lowered {
    let (arguments, result) = (it.arguments()?, it.result()?);
    let (width, at) = (result.number()?.width(), it.at);
    let end = power_of_two(width as i32 - i32::from(is_signed));
    let start = if is_signed { -end } else { 0.0 };
    it.reading_floats(&arguments, &result, move |[x]| {
        let whole = trunc(x);
        if (start..end).contains(&whole.nearest) {
            return Value::known_if(whole.is_exact(), whole.nearest as i128 as u64 & low_bits(width));
        }
        let is_certain = whole.high() < start || whole.low() >= end;
        Value::undefined(Origin { kind: UndefinedKind::Domain, at, is_certain })
    })
}

fn between_floats(it: &mut Operation) -> Lowered {
    let (arguments, result) = (it.arguments()?, it.result()?);
    let (format, at) = (it.format(&result)?, it.at);
    it.reading_floats(&arguments, &result, move |[x]| x.converted(format).write(at))
}

/// Gives the same bits another type. A range survives where the widths are the same, to be read as a float again.
pub fn reinterpret(it: &mut Operation) -> Lowered {
    let (arguments, result) = (it.arguments::<1>()?, it.result()?);
    if arguments[0].ty.is_address() || result.ty.is_address() {
        return reinterpret_address(it, &arguments[0], &result);
    }
    let (Ok(from), Ok(to)) = (arguments[0].number(), result.number()) else {
        return Err(LowerError::Unmodelled);
    };
    require(from.width() as usize * arguments[0].len() == to.width() as usize * result.len())?;
    if from.width() == to.width() {
        return it.componentwise(&arguments, &result, move |[value]| exposed(value, from));
    }
    let (source, result) = (arguments[0].start, result.range());
    it.emit(result.len(), move |processor| {
        for (index, register) in (0..).zip(result.clone()) {
            let mut value = Value { bits: 0, doubt: Doubt::None };
            for bit in (0..to.width()).step_by(from.width() as usize) {
                let position = index * to.width() + bit;
                let part = exposed(processor.registers[source + (position / from.width()) as usize], from);
                value.bits |= (part.bits >> (position % from.width()) << bit) & low_bits(to.width());
                let is_address = part.doubt == Doubt::Address && (bit == 0 || value.doubt == Doubt::Address);
                value.doubt = if is_address { Doubt::Address } else { value.doubt.or(joint_doubt(&[part])) };
            }
            processor.registers[register] = value;
        }
    });
    Ok(())
}

/// Between a pointer to a buffer and another one, or 64 bits in one integer or two.
fn reinterpret_address(it: &mut Operation, from: &Register, to: &Register) -> Lowered {
    if from.ty.packed_size != 8 || to.ty.packed_size != 8 || from.len().max(to.len()) > 2 {
        return Err(LowerError::Unmodelled);
    }
    let (source, target, at) = (from.range(), to.range(), it.at);
    match (from.ty.is_address(), to.ty.is_address()) {
        (true, true) => return it.builder.emit_copy(from, to),
        (true, false) => it.emit(1, move |processor| {
            let address = processor.memory.address_from(processor.registers[source.start]);
            let width = 64 / target.len() as u32;
            for (index, register) in (0..).zip(target.clone()) {
                processor.registers[register] =
                    Value { bits: address.bits >> (index * width), ..address }.cut_to(width);
            }
        }),
        (false, _) => it.emit(1, move |processor| {
            let address = match processor.registers[source.clone()] {
                [low, high] if low.doubt == high.doubt => Value { bits: high.bits << 32 | low.bits, ..low },
                [whole] => whole,
                ref halves => Value::guess(0).depending_on(joint_doubt(halves)),
            };
            processor.registers[target.start] = pointer_from(processor, address, at);
        }),
    }
    Ok(())
}

/// An address that is not one of the data's might lead anywhere on a device.
pub fn pointer_from(processor: &mut Processor, address: Value, at: InstructionNumber) -> Value {
    let pointer = processor.memory.pointer_from(address);
    if pointer.doubt == Doubt::Unknown {
        processor.diagnostics.unmodelled(at);
    }
    pointer
}

#[inline]
pub fn exposed(value: Value, number: ScalarType) -> Value {
    if number.is_float() { FloatFormat::of_width(number.width()).exposed(value) } else { value }
}
