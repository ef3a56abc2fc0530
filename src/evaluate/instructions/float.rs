//! Float arithmetic and comparisons.

use spirv::Op;

use crate::evaluate::lower::builder::Lowered;
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::number::format::FloatFormat;
use crate::evaluate::number::functions::{floor, trunc};
use crate::evaluate::number::real::Real;
use crate::evaluate::number::value::Value;

pub fn lower(op: Op, it: &mut Operation) -> Option<Lowered> {
    Some(match op {
        Op::FNegate => it.on_floats(|[x]| -x),
        Op::FAdd => it.on_floats(|[x, y]| x + y),
        Op::FSub => it.on_floats(|[x, y]| x - y),
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => it.on_floats(|[x, y]| x * y),
        Op::FDiv => it.on_floats(|[x, y]| x / y),
        Op::FRem => it.on_floats(|[x, y]| x - y * trunc(x / y)),
        Op::FMod => it.on_floats(|[x, y]| x - y * floor(x / y)),
        Op::FmaKHR => it.on_floats(|[x, y, z]| x * y + z),
        Op::QuantizeToF16 => it.on_floats(|[x]| quantize(x)),

        Op::IsNan => classify(it, f64::is_nan),
        Op::IsInf => classify(it, f64::is_infinite),
        // The two kinds differ only for a NaN, which is unknown.
        Op::FOrdEqual | Op::FUnordEqual => compare(it, f64::eq),
        Op::FOrdNotEqual | Op::FUnordNotEqual => compare(it, f64::ne),
        Op::FOrdLessThan | Op::FUnordLessThan => compare(it, f64::lt),
        Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => compare(it, f64::le),
        Op::FOrdGreaterThan | Op::FUnordGreaterThan => compare(it, f64::gt),
        Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => compare(it, f64::ge),
        _ => return None,
    })
}

fn quantize(x: Real) -> Real {
    let half = FloatFormat::of_width(16);
    let narrow = x.converted(half);
    let nearest = half.decode(half.encode(x.nearest));
    x.then(nearest, narrow.error + (nearest - x.nearest).abs())
}

fn classify(it: &mut Operation, test: fn(f64) -> bool) -> Lowered {
    let (arguments, result) = (it.arguments()?, it.result()?);
    it.reading_floats(&arguments, &result, move |[x]| Value::known_if(!x.is_unknown(), test(x.nearest).into()))
}

fn compare(it: &mut Operation, holds: fn(&f64, &f64) -> bool) -> Lowered {
    let (arguments, result) = (it.arguments()?, it.result()?);
    it.reading_floats(&arguments, &result, move |[x, y]| compared(x, y, holds))
}

#[inline]
pub fn compared(x: Real, y: Real, holds: fn(&f64, &f64) -> bool) -> Value {
    let error = x.comparison_error(y);
    let is_clear = error == 0.0 || (x.nearest - y.nearest).abs() > error;
    Value::known_if(is_clear, holds(&x.nearest, &y.nearest).into())
}
