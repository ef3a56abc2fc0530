//! The lines that fail a script on a wrong result.

use super::numbers;
use super::sections::ScriptSections;
use crate::data::{Allowed, TexelEncoding};

pub fn between(script: &mut ScriptSections, place: &str, low: f32, high: f32) {
    let (low, high) = (f64::from(low), f64::from(high));
    if low == high {
        script.expectations.push(format!("EXPECT {place} EQ {}", numbers::float(low)));
    } else if (high - low).is_finite() {
        // Amber rounds the middle to a 32-bit float.
        let middle = f64::from(low.midpoint(high) as f32);
        let tolerance = f64::from(((high - middle).max(middle - low) as f32).next_up());
        script.expectations.push(format!(
            "EXPECT {place} TOLERANCE {} EQ {}",
            numbers::float(tolerance),
            numbers::float(middle)
        ));
    } else {
        script.expectations.push(format!("EXPECT {place} GE {}", numbers::float(low)));
        script.expectations.push(format!("EXPECT {place} LE {}", numbers::float(high)));
    }
}

/// Amber compares a pixel only from its first component on, and with one tolerance, so this gives bounds for each.
pub fn of_pixel(script: &mut ScriptSections, place: &str, allowed: &[Allowed], encoding: TexelEncoding) {
    let Some(last) = allowed.iter().rposition(|allowed| *allowed != Allowed::Any) else { return };
    let (lows, highs): (Vec<String>, Vec<String>) =
        allowed[..=last].iter().map(|allowed| bounds(*allowed, encoding).into()).unzip();
    let mut expect = |comparison: &str, values: &[String]| {
        script.expectations.push(format!("EXPECT {place} {comparison} {}", values.join(" ")));
    };
    if lows == highs {
        return expect("EQ", &lows);
    }
    expect("GE", &lows);
    expect("LE", &highs);
    // A NaN is within all bounds, but not within a tolerance.
    let known = allowed.iter().take_while(|allowed| **allowed != Allowed::Any).count();
    if encoding == TexelEncoding::Float && known > 0 {
        expect(&format!("TOLERANCE {} EQ", numbers::float(f64::INFINITY)), &lows[..known]);
    }
}

fn bounds(allowed: Allowed, encoding: TexelEncoding) -> [String; 2] {
    match (allowed, encoding) {
        (Allowed::Exactly(word), TexelEncoding::Signed) => [word as i32; 2].map(|bound| bound.to_string()),
        (Allowed::Exactly(word), _) => [word; 2].map(|bound| numbers::word(bound, encoding == TexelEncoding::Float)),
        (Allowed::Between(low, high), _) => [low, high].map(|bound| numbers::float(bound.into())),
        (Allowed::Any, TexelEncoding::Signed) => [i32::MIN, i32::MAX].map(|bound| bound.to_string()),
        (Allowed::Any, TexelEncoding::Unsigned) => [0, u32::MAX].map(|bound| bound.to_string()),
        (Allowed::Any, _) => [f64::NEG_INFINITY, f64::INFINITY].map(numbers::float),
    }
}
