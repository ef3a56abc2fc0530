//! Numbers as Amber reads them.

use crate::data::TexelEncoding;
use crate::vulkan::formats::FormattedValue;

/// How many values stand on a line.
pub const ROW: usize = 16;

/// Amber takes a number for a float only if it has a point, and has no word for infinity.
pub fn float(value: f64) -> String {
    if value.is_infinite() {
        return format!("{:.1}e999", value.signum());
    }
    let is_single = f64::from(value as f32) == value;
    let text = if is_single { format!("{:?}", value as f32) } else { format!("{value:?}") };
    if text.contains('.') { text } else { text.replace('e', ".0e") }
}

/// The word, as a value of a buffer of floats or else of unsigned integers.
pub fn word(word: u32, as_float: bool) -> String {
    if as_float { float(f32::from_bits(word).into()) } else { word.to_string() }
}

pub fn channels(value: &FormattedValue) -> Vec<String> {
    let is_float = matches!(value.layout.encoding, TexelEncoding::Float | TexelEncoding::Depth);
    value.stored().map(|stored| if is_float { float(stored) } else { (stored as i64).to_string() }).collect()
}

/// The end of a declaration that gives these values.
pub fn data(values: &[String]) -> String {
    if values.len() <= ROW {
        return format!("DATA {} END", values.join(" "));
    }
    let rows: Vec<String> = values.chunks(ROW).map(|row| row.join(" ")).collect();
    format!("DATA\n  {}\nEND", rows.join("\n  "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_float_always_has_a_point() {
        let values = [2.0, -0.0, 1e-45, 1e30, f32::NEG_INFINITY, f32::NAN].map(|value| super::float(value.into()));
        assert_eq!(values, ["2.0", "-0.0", "1.0e-45", "1.0e30", "-1.0e999", "NaN"]);
    }
}
