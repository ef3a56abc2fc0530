//! Floats as ranges: the nearest value, and how far from it a correct driver may be.
//!
//! The bounds follow "Precision and Operation of SPIR-V Instructions" in the Vulkan specification. A driver may round
//! up or down, flush denormals, and rearrange sums and products. So the error of a sum is measured not against its
//! result, but against its *bulk*: the same expression with every term made positive, which no partial result exceeds.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::format::{FloatFormat, exponent, grain_of, power_of_two};
use super::value::{Doubt, Factors, InstructionNumber, Origin, Rounding, UndefinedKind, Value};

/// Whether the operands of all operations so far were in their domains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Domain {
    Inside,
    /// The nearest value was outside, but not all of its range.
    PerhapsOutside,
    Outside,
}

#[derive(Clone, Copy, Debug)]
pub struct Real {
    /// Not rounded to the format until it becomes a `Value` again.
    pub nearest: f64,
    /// Infinite for an unknown value.
    pub error: f64,
    pub format: FloatFormat,
    bulk: f64,
    /// Every term is a whole multiple of two to this power. If the bulk has few enough of those, all orders are exact.
    grain: i32,
    /// The additions and multiplications in the expression.
    operations: u8,
    /// Of the products in the expression. A part of a product may be far larger or smaller than the whole.
    factors: Factors,
    domain: Domain,
}

impl Real {
    /// The start of a new expression.
    #[inline]
    pub fn within(nearest: f64, error: f64, format: FloatFormat) -> Self {
        let (bulk, grain) = (nearest.abs(), grain_of(nearest));
        Self { nearest, error, format, bulk, grain, operations: 0, factors: Factors::default(), domain: Domain::Inside }
            .in_range()
    }

    /// Reads a value that is not undefined.
    #[inline]
    pub fn read(value: Value, format: FloatFormat) -> Self {
        let nearest = format.decode(value.bits);
        match value.doubt {
            Doubt::None => Self::within(nearest, 0.0, format),
            Doubt::Rounded(past) if u32::from(past.width) == format.width => {
                let start = Self::within(nearest, past.error.into(), format);
                if past.bulk.is_finite() {
                    let Rounding { bulk, grain, operations, factors, .. } = past;
                    Self { bulk: bulk.into(), grain: grain.into(), operations, factors, ..start }
                } else {
                    start
                }
            }
            _ => Self::within(nearest, f64::INFINITY, format),
        }
    }

    /// The result of the instruction `at`.
    #[inline]
    pub fn write(self, at: InstructionNumber) -> Value {
        if let Some(undefined) = self.domain_error(at) {
            return undefined;
        }
        let bits = self.format.encode(self.nearest);
        let error = rounded_up(self.error + (self.format.decode(bits) - self.nearest).abs());
        if !error.is_finite() {
            return Value::guess(bits);
        }
        if error == 0.0 && self.operations == 0 {
            return Value::known(bits);
        }
        let grain = self.grain.clamp(i16::MIN.into(), i16::MAX.into()) as i16;
        let (bulk, width) = (rounded_up(self.bulk), self.format.width as u8);
        Value {
            bits,
            doubt: Doubt::Rounded(Rounding {
                error,
                bulk,
                grain,
                operations: self.operations,
                width,
                factors: self.factors,
            }),
        }
    }

    fn domain_error(self, at: InstructionNumber) -> Option<Value> {
        if self.domain == Domain::Inside {
            return None;
        }
        let is_certain = self.domain == Domain::Outside;
        Some(Value::undefined(Origin { kind: UndefinedKind::Domain, at, is_certain }))
    }

    /// A constant in the same format.
    pub fn constant(self, number: f64) -> Self {
        Self::within(number, 0.0, self.format).rounded()
    }

    #[inline]
    pub fn low(self) -> f64 {
        self.nearest - self.error
    }

    #[inline]
    pub fn high(self) -> f64 {
        self.nearest + self.error
    }

    pub fn is_exact(self) -> bool {
        self.error == 0.0
    }

    pub fn is_unknown(self) -> bool {
        self.error == f64::INFINITY
    }

    pub fn unknown(self) -> Self {
        Self { error: f64::INFINITY, ..self }
    }

    /// The result of a function of this value, through which nothing can be rearranged.
    #[inline]
    pub fn then(self, nearest: f64, error: f64) -> Self {
        let error = if self.is_unknown() { f64::INFINITY } else { error };
        Self { domain: self.domain, ..Self::within(nearest, error, self.format) }
    }

    /// This value, which is unknown or undefined if `other` is.
    pub fn relying_on(self, other: Self) -> Self {
        let known = if other.is_unknown() { self.unknown() } else { self };
        Self { domain: self.domain.max(other.domain), ..known }
    }

    /// This value, if `operand` is in the domain that excludes `low..=high`.
    pub fn undefined_if(self, operand: Self, low: f64, high: f64) -> Self {
        let excluded = low..=high;
        let domain = if excluded.contains(&operand.low()) && excluded.contains(&operand.high()) && !operand.is_unknown()
        {
            Domain::Outside
        } else if excluded.contains(&operand.nearest) {
            Domain::PerhapsOutside
        } else {
            Domain::Inside
        };
        let is_clear = operand.high() < low || operand.low() > high;
        Self { domain: self.domain.max(domain), ..if is_clear { self } else { self.unknown() } }
    }

    /// Unknown instead of undefined, where leaving the domain gives an infinity or a NaN and nothing worse.
    pub fn forgiven(self) -> Self {
        if self.domain == Domain::Inside { self } else { Self { domain: Domain::Inside, ..self.unknown() } }
    }

    /// Adds the error of an operation that is not correctly rounded.
    pub fn blurred(self, ulps: f64) -> Self {
        if self.bulk == 0.0 && self.is_exact() {
            return self;
        }
        Self { error: self.error + ulps * self.format.coarse_ulp(self.bulk + self.error), ..self }.in_range()
    }

    /// Correctly rounded to `format`.
    pub fn converted(self, format: FloatFormat) -> Self {
        Self { format, ..self }.rounded()
    }

    #[inline]
    pub fn rounded(mut self) -> Self {
        if !self.is_exact_in_any_order() {
            self.error += self.format.ulp(self.bulk + self.error);
        }
        self.in_range()
    }

    #[inline]
    fn is_exact_in_any_order(self) -> bool {
        self.error == 0.0 && self.bulk < power_of_two(self.grain + self.format.digits())
    }

    /// Allows for a denormal that is flushed, and gives up on what may be infinite.
    #[inline]
    fn in_range(mut self) -> Self {
        let magnitude = self.nearest.abs();
        let is_finite = magnitude + self.error <= self.format.largest() && self.bulk <= self.format.largest();
        if !is_finite {
            self.error = f64::INFINITY;
        } else if magnitude - self.error < self.format.smallest_normal() {
            self.error = self.error.max(magnitude);
        }
        self
    }

    /// Allows for a driver that computes this value by another formula, whose result is `other`.
    pub fn or_computed_as(self, other: Self) -> Self {
        Self {
            error: self.error.max(other.error + (other.nearest - self.nearest).abs()),
            bulk: self.bulk.max(other.bulk),
            grain: self.grain.min(other.grain),
            operations: self.operations.max(other.operations),
            factors: self.factors.max(other.factors),
            ..self
        }
    }

    #[inline]
    fn as_factor(self) -> Factors {
        let power = if self.bulk == 0.0 || self.bulk == 1.0 { return self.factors } else { exponent(self.bulk) };
        self.factors.max(Factors { up: (power + 1).clamp(0, 255) as u8, down: (-power).clamp(0, 255) as u8 })
    }

    /// Allows for a part of this product of `left` and `right` that overflows, or is flushed to zero, in another order.
    #[inline]
    fn regrouped(mut self, left: Self, right: Self) -> Self {
        // No format's range is left by so few digits, and two plain factors have only one order.
        const FEW: u8 = 14;
        let Factors { up, down } = self.factors;
        if up.max(down) < FEW || left.factors.max(right.factors) == Factors::default() {
            return self;
        }
        let [up, down] =
            [up, down].map(|digits| if digits == u8::MAX { f64::INFINITY } else { power_of_two(digits.into()) });
        let largest_part = if self.bulk == 0.0 { up } else { up.min(self.bulk * down) };
        if largest_part > self.format.largest() {
            return self.unknown();
        }
        if down.recip().max(self.bulk / up) < self.format.smallest_normal() {
            self.error += self.bulk.min(self.format.smallest_normal() * up);
        }
        self
    }

    /// How far a comparison with `other` may err. A driver may move a term to the other side, where it is rounded anew.
    #[inline]
    pub fn comparison_error(self, other: Self) -> f64 {
        if self.operations == 0 && other.operations == 0 { self.error + other.error } else { (self - other).error }
    }

    /// Whether every value in this range is below every one in the other.
    #[inline]
    pub fn is_below(self, other: Self) -> bool {
        self.high() < other.low()
    }

    pub fn min(self, other: Self) -> Self {
        if self.is_below(other) {
            self.relying_on(other)
        } else if other.is_below(self) {
            other.relying_on(self)
        } else {
            self.then(self.nearest.min(other.nearest), self.error.max(other.error)).relying_on(other)
        }
    }

    pub fn max(self, other: Self) -> Self {
        -(-self).min(-other)
    }

    pub fn abs(self) -> Self {
        Self { nearest: self.nearest.abs(), ..self }
    }

    /// Applies a function that never falls, with no error of its own.
    #[inline]
    pub fn rising(self, function: impl Fn(f64) -> f64) -> Self {
        let nearest = function(self.nearest);
        if self.is_exact() {
            return self.then(nearest, 0.0);
        }
        self.then(nearest, (nearest - function(self.low())).max(function(self.high()) - nearest))
    }
}

impl Factors {
    #[inline]
    fn max(self, other: Self) -> Self {
        Self { up: self.up.max(other.up), down: self.down.max(other.down) }
    }

    #[inline]
    fn times(self, other: Self) -> Self {
        Self { up: self.up.saturating_add(other.up), down: self.down.saturating_add(other.down) }
    }

    fn inverse(self) -> Self {
        Self { up: self.down, down: self.up }
    }
}

#[inline]
fn rounded_up(number: f64) -> f32 {
    let narrow = number as f32;
    if f64::from(narrow) < number { narrow.next_up() } else { narrow }
}

impl Neg for Real {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { nearest: -self.nearest, ..self }
    }
}

impl Add for Real {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let mut sum = Self {
            nearest: self.nearest + other.nearest,
            error: self.error + other.error,
            format: self.format,
            bulk: self.bulk + other.bulk,
            grain: self.grain.min(other.grain),
            operations: self.operations.saturating_add(other.operations).saturating_add(1),
            factors: self.factors.max(other.factors),
            domain: self.domain.max(other.domain),
        };
        // Two terms have only one order, so it is enough that their sum is a float.
        let is_exact_pair = sum.operations == 1
            && sum.error == 0.0
            && sum.bulk < power_of_two(sum.grain + f64::MANTISSA_DIGITS as i32)
            && sum.nearest.abs() < power_of_two(grain_of(sum.nearest) + sum.format.digits());
        if is_exact_pair || sum.is_exact_in_any_order() {
            return sum.in_range();
        }
        // In another order, each operation of the smaller side may be rounded at the scale of the whole.
        let smaller = if self.bulk < other.bulk { self } else { other };
        sum.error += sum.format.ulp(sum.bulk + sum.error) * (1.0 + f64::from(smaller.operations));
        sum.in_range()
    }
}

impl Sub for Real {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Real {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let product = Self {
            nearest: self.nearest * other.nearest,
            error: self.nearest.abs() * other.error + other.nearest.abs() * self.error + self.error * other.error,
            format: self.format,
            bulk: self.bulk * other.bulk,
            grain: (self.grain + other.grain).min(i16::MAX.into()),
            operations: self.operations.saturating_add(other.operations).saturating_add(1),
            factors: self.as_factor().times(other.as_factor()),
            domain: self.domain.max(other.domain),
        };
        product.regrouped(self, other).rounded()
    }
}

impl Div for Real {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        // The 2.5 ULP may be spent on a reciprocal. They are then worth up to 5 of the quotient, which is rounded too.
        const ULPS: f64 = 6.0;
        let nearest = self.nearest / divisor.nearest;
        let least = divisor.nearest.abs() - divisor.error;
        let is_promised = least > 0.0 && divisor.abs().high() <= 1.0 / self.format.smallest_normal();
        let error = if is_promised { (self.error + nearest.abs() * divisor.error) / least } else { f64::INFINITY };
        let factors = self.as_factor().times(divisor.as_factor().inverse());
        let quotient =
            Self { bulk: self.bulk / least.abs(), operations: self.operations, factors, ..self.then(nearest, error) };
        quotient.regrouped(self, divisor).blurred(ULPS).relying_on(divisor).undefined_if(divisor, 0.0, 0.0)
    }
}
