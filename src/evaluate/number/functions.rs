//! The functions of `GLSL.std.450` on ranges, each with the precision that Vulkan asks of it.

use std::f64::consts::PI;

use super::format::power_of_two;
use super::real::Real;

/// The highest number below zero, for a domain that includes zero.
const BELOW_ZERO: f64 = -f64::MIN_POSITIVE;

pub fn floor(x: Real) -> Real {
    x.rising(f64::floor)
}

pub fn trunc(x: Real) -> Real {
    x.rising(f64::trunc)
}

/// `Round` may take a half in either direction.
pub fn round(x: Real) -> Real {
    let nearest = x.nearest.round_ties_even();
    let is_half = |number: f64| number.fract().abs() == 0.5;
    let low = if is_half(x.low()) { x.low().floor() } else { x.low().round() };
    let high = if is_half(x.high()) { x.high().ceil() } else { x.high().round() };
    x.then(nearest, (nearest - low).max(high - nearest))
}

pub fn fract(x: Real) -> Real {
    x - floor(x)
}

pub fn sign(x: Real) -> Real {
    x.rising(|number| if number == 0.0 { 0.0 } else { number.signum() })
}

pub fn clamp(x: Real, low: Real, high: Real) -> Real {
    x.max(low).min(high).undefined_if(gap(low, high), f64::NEG_INFINITY, BELOW_ZERO)
}

/// `to - from` with no error of its own, to compare the two.
fn gap(from: Real, to: Real) -> Real {
    let difference = to.nearest - from.nearest;
    // Only the sign matters, so nothing is lost by keeping an exact gap among the normal floats.
    let is_exact = from.is_exact() && to.is_exact() && difference != 0.0;
    to.then(if is_exact { difference.signum() } else { difference }, from.error + to.error)
}

pub fn step(edge: Real, x: Real) -> Real {
    let error = x.comparison_error(edge);
    let above = if error == 0.0 { gap(edge, x) } else { x.then(x.nearest - edge.nearest, error) };
    above.rising(|above| if above < 0.0 { 0.0 } else { 1.0 })
}

pub fn mix(x: Real, y: Real, share: Real) -> Real {
    let given = x * (x.constant(1.0) - share) + y * share;
    let distributed = x + (y - x) * share;
    given.or_computed_as(distributed)
}

pub fn smooth_step(start: Real, end: Real, x: Real) -> Real {
    let t = ((x - start) / (end - start)).max(x.constant(0.0)).min(x.constant(1.0));
    (t * t * (x.constant(3.0) - x.constant(2.0) * t)).undefined_if(gap(start, end), f64::NEG_INFINITY, 0.0)
}

pub fn sqrt(x: Real) -> Real {
    // The reciprocal (2.5 ULP) of an inverse root, whose 2 ULP are worth up to 4 of the result.
    x.rising(f64::sqrt).blurred(6.5).undefined_if(x, f64::NEG_INFINITY, BELOW_ZERO)
}

pub fn inverse_sqrt(x: Real) -> Real {
    (-x.rising(|number| -1.0 / number.sqrt())).blurred(2.0).undefined_if(x, f64::NEG_INFINITY, 0.0)
}

fn exponential(x: Real, function: fn(f64) -> f64) -> Real {
    let base_ulps = if x.format.is_half() { 1.0 } else { 3.0 };
    x.rising(function).blurred(base_ulps + 2.0 * x.abs().high())
}

pub fn exp(x: Real) -> Real {
    exponential(x, libm::exp)
}

pub fn exp2(x: Real) -> Real {
    exponential(x, libm::exp2)
}

fn logarithm(x: Real, function: fn(f64) -> f64) -> Real {
    let mut result = x.rising(function).blurred(3.0);
    if x.high() >= 0.5 && x.low() <= 2.0 {
        result.error += power_of_two(if x.format.is_half() { -7 } else { -21 });
    }
    result.undefined_if(x, f64::NEG_INFINITY, 0.0)
}

pub fn log(x: Real) -> Real {
    logarithm(x, libm::log)
}

pub fn log2(x: Real) -> Real {
    logarithm(x, libm::log2)
}

pub fn pow(x: Real, y: Real) -> Real {
    if x.nearest == 0.0 {
        // This is defined for y > 0, but its formula goes through an infinity, for which a driver may take a large number.
        let y = if x.is_exact() { y } else { y.unknown() };
        let error = libm::pow(x.format.smallest_normal(), y.low().min(1.0) * 0.99);
        return y.then(0.0, error).undefined_if(y, f64::NEG_INFINITY, 0.0);
    }
    exp2(y * log2(x))
}

/// Neither the sine nor the cosine is steeper than 1. Nothing is promised beyond a half turn.
fn wave(x: Real, function: fn(f64) -> f64) -> Real {
    let own_error = power_of_two(if x.format.is_half() { -7 } else { -11 });
    x.then(function(x.nearest), if x.abs().high() <= PI { x.error + own_error } else { f64::INFINITY })
}

pub fn sin(x: Real) -> Real {
    wave(x, libm::sin)
}

pub fn cos(x: Real) -> Real {
    wave(x, libm::cos)
}

fn arc_ulps(x: Real) -> f64 {
    if x.format.is_half() { 5.0 } else { 4096.0 }
}

pub fn atan(x: Real) -> Real {
    x.rising(libm::atan).blurred(arc_ulps(x))
}

pub fn atan2(y: Real, x: Real) -> Real {
    let shift = x.error + y.error;
    let radius = x.then(libm::hypot(x.nearest, y.nearest), shift);
    // The angle jumps by a whole turn on the negative x axis, where even the sign of a zero decides.
    let may_jump = x.low() < 0.0 && y.abs().low() <= 0.0;
    let error = if may_jump || radius.low() <= 0.0 { f64::INFINITY } else { shift / radius.low() };
    let angle = y.then(libm::atan2(y.nearest, x.nearest), error).blurred(arc_ulps(x));
    angle.relying_on(x).undefined_if(radius, 0.0, 0.0)
}

pub fn asin(x: Real) -> Real {
    atan2(x, sqrt(x.constant(1.0) - x * x))
}

pub fn acos(x: Real) -> Real {
    atan2(sqrt(x.constant(1.0) - x * x), x)
}

pub fn sinh(x: Real) -> Real {
    (exp(x) - exp(-x)) * x.constant(0.5)
}

pub fn cosh(x: Real) -> Real {
    (exp(x) + exp(-x)) * x.constant(0.5)
}

pub fn asinh(x: Real) -> Real {
    // The formula can cancel to zero, though the function is defined everywhere.
    log(x + sqrt(x * x + x.constant(1.0))).forgiven()
}

pub fn acosh(x: Real) -> Real {
    log(x + sqrt(x * x - x.constant(1.0)))
}

pub fn atanh(x: Real) -> Real {
    log((x.constant(1.0) + x) / (x.constant(1.0) - x)) * x.constant(0.5)
}

/// `x` times two to the `power`, which is undefined where that is too large.
pub fn ldexp(x: Real, power: i64) -> Real {
    let highest = libm::frexp(x.format.largest()).1;
    let power = power.clamp((-4 * highest).into(), (4 * highest).into()) as i32;
    let mut scaled = x.then(libm::scalbn(x.nearest, power), libm::scalbn(x.error, power)).rounded();
    // So low a power may itself be flushed to zero.
    if power < 2 - highest {
        scaled.error = scaled.error.max(scaled.nearest.abs());
    }
    let overflows = x.is_exact() && scaled.nearest.abs() > x.format.largest();
    if !x.format.is_relaxed && (power > highest || overflows) {
        return scaled.undefined_if(x.constant(0.0), 0.0, 0.0);
    }
    if power > highest { scaled.unknown() } else { scaled }
}
