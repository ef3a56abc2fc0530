//! Several small numbers in one word.

use spirv::GlslStd450Op;

use super::conversion::reinterpret;
use crate::evaluate::lower::builder::{Lowered, require};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::number::format::FloatFormat;
use crate::evaluate::number::functions::{clamp, round};
use crate::evaluate::number::real::Real;
use crate::evaluate::number::value::{InstructionNumber, Int, Value, low_bits};

#[derive(Clone, Copy)]
enum Code {
    Unorm,
    Snorm,
    Half,
}

pub fn lower_glsl(op: GlslStd450Op, it: &mut Operation) -> Option<Lowered> {
    use GlslStd450Op::*;
    Some(match op {
        PackUnorm4x8 => pack(it, Code::Unorm, 8),
        PackSnorm4x8 => pack(it, Code::Snorm, 8),
        PackUnorm2x16 => pack(it, Code::Unorm, 16),
        PackSnorm2x16 => pack(it, Code::Snorm, 16),
        PackHalf2x16 => pack(it, Code::Half, 16),
        UnpackUnorm4x8 => unpack(it, Code::Unorm, 8),
        UnpackSnorm4x8 => unpack(it, Code::Snorm, 8),
        UnpackUnorm2x16 => unpack(it, Code::Unorm, 16),
        UnpackSnorm2x16 => unpack(it, Code::Snorm, 16),
        UnpackHalf2x16 => unpack(it, Code::Half, 16),
        PackDouble2x32 | UnpackDouble2x32 => reinterpret(it),
        _ => return None,
    })
}

impl Code {
    fn encode(self, x: Real, width: u32, at: InstructionNumber) -> Value {
        let (lowest, scale) = match self {
            Self::Unorm => (0.0, low_bits(width)),
            Self::Snorm => (-1.0, low_bits(width - 1)),
            Self::Half => {
                let half = FloatFormat::of_width(16);
                return half.exposed(x.converted(half).write(at));
            }
        };
        let whole = round(clamp(x, x.constant(lowest), x.constant(1.0)) * x.constant(scale as f64));
        Value::known_if(whole.is_exact(), whole.nearest as i64 as u64 & low_bits(width))
    }

    fn decode(self, field: Int, format: FloatFormat) -> Real {
        let real = |number: f64| Real::within(number, 0.0, format).rounded();
        match self {
            Self::Unorm => real(field.bits as f64) / real(low_bits(field.width) as f64),
            Self::Snorm => (real(field.signed() as f64) / real(low_bits(field.width - 1) as f64)).max(real(-1.0)),
            Self::Half => Real::read(Value::known(field.bits), FloatFormat::of_width(16)).converted(format),
        }
    }
}

fn pack(it: &mut Operation, code: Code, width: u32) -> Lowered {
    let ([vector], result) = (it.arguments()?, it.result()?.single()?);
    require(vector.len() as u32 == u32::BITS / width)?;
    let (format, vector, at) = (it.format(&vector)?, vector.range(), it.at);
    it.emit(vector.len(), move |processor| {
        let mut word = Value::known(0);
        for (index, &value) in (0..).zip(&processor.registers[vector.clone()]) {
            let field =
                if value.doubt.is_undefined() { value } else { code.encode(Real::read(value, format), width, at) };
            word.bits |= (field.bits & low_bits(width)) << (index * width);
            word = word.depending_on(field.bit_doubt());
        }
        processor.registers[result] = word;
    });
    Ok(())
}

fn unpack(it: &mut Operation, code: Code, width: u32) -> Lowered {
    // The word needs all its bits, however relaxed the result is.
    let [word] = it.leading()?;
    let (word, result) = (it.value(word)?.single()?, it.result()?);
    require(result.len() as u32 == u32::BITS / width)?;
    let (format, result, at) = (it.format(&result)?, result.range(), it.at);
    it.emit(result.len(), move |processor| {
        let word = processor.registers[word];
        for (index, register) in (0..).zip(result.clone()) {
            let field = Int { bits: word.bits >> (index * width) & low_bits(width), width };
            processor.registers[register] = code.decode(field, format).write(at).depending_on(word.bit_doubt());
        }
    });
    Ok(())
}
