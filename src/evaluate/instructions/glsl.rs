//! The float functions of `GLSL.std.450` that work component by component.

use std::f64::consts::PI;

use spirv::GlslStd450Op;

use super::transfer;
use crate::evaluate::lower::builder::{Lowered, Register};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::number::functions::*;
use crate::evaluate::number::real::Real;
use crate::evaluate::number::value::{Int, Value, first_undefined, low_bits};

pub fn lower(op: GlslStd450Op, it: &mut Operation) -> Option<Lowered> {
    use GlslStd450Op::*;
    Some(match op {
        Round => it.on_floats(|[x]| round(x)),
        RoundEven => it.on_floats(|[x]| x.rising(f64::round_ties_even)),
        Trunc => it.on_floats(|[x]| trunc(x)),
        Floor => it.on_floats(|[x]| floor(x)),
        Ceil => it.on_floats(|[x]| x.rising(f64::ceil)),
        Fract => it.on_floats(|[x]| fract(x)),
        FAbs => it.on_floats(|[x]| x.abs()),
        FSign => it.on_floats(|[x]| sign(x)),
        FMin | NMin => it.on_floats(|[x, y]| x.min(y)),
        FMax | NMax => it.on_floats(|[x, y]| x.max(y)),
        FClamp | NClamp => it.on_floats(|[x, low, high]| clamp(x, low, high)),
        FMix => it.on_floats(|[x, y, share]| mix(x, y, share)),
        Step => it.on_floats(|[edge, x]| step(edge, x)),
        SmoothStep => it.on_floats(|[start, end, x]| smooth_step(start, end, x)),
        Fma => it.on_floats(|[x, y, z]| x * y + z),

        Radians => it.on_floats(|[x]| x * x.constant(PI / 180.0)),
        Degrees => it.on_floats(|[x]| x * x.constant(180.0 / PI)),
        Sin => it.on_floats(|[x]| sin(x)),
        Cos => it.on_floats(|[x]| cos(x)),
        Tan => it.on_floats(|[x]| (sin(x) / cos(x)).forgiven()),
        Asin => it.on_floats(|[x]| asin(x)),
        Acos => it.on_floats(|[x]| acos(x)),
        Atan => it.on_floats(|[x]| atan(x)),
        Atan2 => it.on_floats(|[y, x]| atan2(y, x)),
        Sinh => it.on_floats(|[x]| sinh(x)),
        Cosh => it.on_floats(|[x]| cosh(x)),
        Tanh => it.on_floats(|[x]| sinh(x) / cosh(x)),
        Asinh => it.on_floats(|[x]| asinh(x)),
        Acosh => it.on_floats(|[x]| acosh(x)),
        Atanh => it.on_floats(|[x]| atanh(x)),

        Pow => it.on_floats(|[x, y]| pow(x, y)),
        Exp => it.on_floats(|[x]| exp(x)),
        Exp2 => it.on_floats(|[x]| exp2(x)),
        Log => it.on_floats(|[x]| log(x)),
        Log2 => it.on_floats(|[x]| log2(x)),
        Sqrt => it.on_floats(|[x]| sqrt(x)),
        InverseSqrt => it.on_floats(|[x]| inverse_sqrt(x)),

        Ldexp => scale(it),
        Modf => split_through_pointer(it, split_fraction),
        ModfStruct => it.result_pair().and_then(|parts| split_fraction(it, parts)),
        Frexp => split_through_pointer(it, split_exponent),
        FrexpStruct => it.result_pair().and_then(|parts| split_exponent(it, parts)),
        _ => return None,
    })
}

fn scale(it: &mut Operation) -> Lowered {
    let (arguments, result) = (it.arguments()?, it.result()?);
    let [x, power] = &arguments;
    let (format, width, write) = (it.format(x)?, power.number()?.width(), it.float_writer());
    it.componentwise(&arguments, &result, move |[x, power]| {
        first_undefined(&[x, power]).unwrap_or_else(|| {
            write(ldexp(Real::read(x, format), Int { bits: power.bits, width }.signed())).chosen_by(power.bit_doubt())
        })
    })
}

fn split_through_pointer(it: &mut Operation, split: fn(&mut Operation, [Register; 2]) -> Lowered) -> Lowered {
    let [_, pointer] = it.leading()?;
    let (first, pointer) = (it.result()?, it.pointer(pointer)?);
    let second = it.builder.allocate(pointer.pointee.clone(), it.at)?;
    split(it, [first, second.clone()])?;
    transfer::store(it, &pointer, &second)
}

fn split_fraction(it: &mut Operation, [fraction, whole]: [Register; 2]) -> Lowered {
    let arguments = it.arguments()?;
    it.on_these_floats(&arguments, &fraction, |[x]| x - trunc(x))?;
    it.on_these_floats(&arguments, &whole, |[x]| trunc(x))
}

fn split_exponent(it: &mut Operation, [significand, exponent]: [Register; 2]) -> Lowered {
    let (arguments, mask) = (it.arguments()?, low_bits(exponent.number()?.width()));
    it.on_these_floats(&arguments, &significand, |[x]| {
        let (nearest, power) = libm::frexp(x.nearest);
        x.then(nearest, if has_one_exponent(x) { libm::scalbn(x.error, -power) } else { f64::INFINITY })
    })?;
    it.reading_floats(&arguments, &exponent, move |[x]| {
        Value::known_if(has_one_exponent(x), libm::frexp(x.nearest).1 as u64 & mask)
    })
}

fn has_one_exponent(x: Real) -> bool {
    x.is_exact() || (x.abs().low() > 0.0 && libm::frexp(x.low()).1 == libm::frexp(x.high()).1)
}
