//! The IEEE 754 formats, and what Vulkan promises of each.

use half::f16;

use super::value::{Doubt, Factors, Rounding, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatFormat {
    /// 16, 32 or 64.
    pub width: u32,
    /// Under `RelaxedPrecision`, 32 bits are stored, but a driver may compute with 16.
    pub is_relaxed: bool,
}

impl FloatFormat {
    pub fn of_width(width: u32) -> Self {
        Self { width, is_relaxed: false }
    }

    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self.width {
            16 => f16::from_bits(bits as u16).to_f64(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the nearest float.
    #[inline]
    pub fn encode(self, number: f64) -> u64 {
        // The sign and payload of a NaN differ between processors.
        let number = if number.is_nan() { f64::NAN } else { number };
        match self.width {
            16 => f16::from_f64(number).to_bits().into(),
            32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        }
    }

    /// Whether only the precision of 16 bits is promised.
    #[inline]
    pub fn is_half(self) -> bool {
        self.width == 16 || self.is_relaxed
    }

    /// The binary digits of the significand.
    #[inline]
    pub fn digits(self) -> i32 {
        match self.width {
            _ if self.is_half() => 11,
            32 => 24,
            _ => 53,
        }
    }

    #[inline]
    pub fn smallest_normal(self) -> f64 {
        match self.width {
            _ if self.is_half() => f16::MIN_POSITIVE.to_f64(),
            32 => f32::MIN_POSITIVE.into(),
            _ => f64::MIN_POSITIVE,
        }
    }

    #[inline]
    pub fn largest(self) -> f64 {
        match self.width {
            _ if self.is_relaxed => power_of_two(14),
            16 => f16::MAX.to_f64(),
            32 => f32::MAX.into(),
            _ => f64::MAX,
        }
    }

    /// The distance between neighbouring floats at `magnitude`.
    #[inline]
    pub fn ulp(self, magnitude: f64) -> f64 {
        power_of_two(exponent(magnitude.max(self.smallest_normal())) + 1 - self.digits())
    }

    /// The unit for operations that are not correctly rounded, where doubles need be no better than singles.
    pub fn coarse_ulp(self, magnitude: f64) -> f64 {
        self.ulp(magnitude) * power_of_two((self.digits() - 24).max(0))
    }

    /// A float whose bits come into view. A driver may ignore the sign of a zero, and assume that no value is infinite
    /// or NaN, even where it only copies.
    #[inline]
    pub fn exposed(self, value: Value) -> Value {
        if !value.doubt.is_none() {
            return value;
        }
        let number = self.decode(value.bits);
        if number == 0.0 {
            let (width, factors) = (self.width as u8, Factors::default());
            let rounding = Rounding { error: 0.0, bulk: 0.0, grain: i16::MAX, operations: 0, width, factors };
            Value { bits: value.bits, doubt: Doubt::Rounded(rounding) }
        } else if number.is_finite() {
            value
        } else {
            Value::guess(value.bits)
        }
    }
}

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const BIAS: i32 = f64::MAX_EXP - 1;

/// Two to the `power`, held within the normal doubles.
#[inline]
pub fn power_of_two(power: i32) -> f64 {
    f64::from_bits(((power.clamp(1 - BIAS, BIAS) + BIAS) as u64) << FRACTION_BITS)
}

#[inline]
pub fn exponent(number: f64) -> i32 {
    (number.abs().to_bits() >> FRACTION_BITS) as i32 - BIAS
}

/// The highest power of two of which `number` is a whole multiple.
#[inline]
pub fn grain_of(number: f64) -> i32 {
    if number == 0.0 {
        return i16::MAX.into();
    }
    let significand = number.to_bits() | 1 << FRACTION_BITS;
    exponent(number) - FRACTION_BITS as i32 + significand.trailing_zeros() as i32
}
