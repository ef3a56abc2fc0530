//! The bytes of a buffer that an AmberScript declares.

use super::statements::Statement;
use crate::analysis::interface::{ScalarKind, ScalarType};
use crate::data::{BUFFER_LIMIT_MIB, SpecValue};
use crate::pattern::pattern;

pattern!(DATA_TYPE, r"^(?:vec([234])<|mat([234])x([234])<)?(u?int|float|double)(8|16|32|64)?>?(\[\])?$");
pattern!(FORMAT, r"^R(8|16|32|64)((?:[GBA]\d+){0,3})_(UINT|SINT|SFLOAT)$");

/// A scalar, vector or matrix.
struct Element {
    scalar: ScalarType,
    columns: usize,
    rows: usize,
    /// Whether each column takes the room of four scalars.
    is_padded: bool,
}

impl Element {
    /// `None` for a struct or a packed format.
    fn named(name: &str, is_std140: bool) -> Option<Self> {
        if let Some(format) = FORMAT.captures(name) {
            let kind = if &format[3] == "SFLOAT" { ScalarKind::Float } else { ScalarKind::Unsigned };
            let (scalar, rows) = (
                ScalarType { kind, bits: format[1].parse().ok()? },
                1 + format[2].matches(char::is_alphabetic).count(),
            );
            return Some(Self { scalar, columns: 1, rows, is_padded: rows == 3 });
        }
        let parts = DATA_TYPE.captures(name)?;
        let count = |group| parts.get(group).and_then(|digits| digits.as_str().parse::<usize>().ok());
        let kind = if parts[4].ends_with("int") { ScalarKind::Unsigned } else { ScalarKind::Float };
        let bits = count(5).unwrap_or(if &parts[4] == "double" { 64 } else { 32 }) as u32;
        if (kind, bits) == (ScalarKind::Float, 8) {
            return None;
        }
        let (columns, rows) = (count(2).unwrap_or(1), count(1).or(count(3)).unwrap_or(1));
        let is_padded = rows == 3 || (is_std140 && (columns > 1 || parts.get(6).is_some()));
        Some(Self { scalar: ScalarType { kind, bits }, columns, rows, is_padded })
    }

    fn column_bytes(&self) -> usize {
        self.scalar.bytes() * if self.is_padded { 4 } else { self.rows }
    }

    /// Amber cuts off an integer that is too large.
    fn bits(&self, value: SpecValue) -> Option<u64> {
        match (value, self.scalar.kind) {
            (SpecValue::Integer(value), ScalarKind::Unsigned) => Some(value as u64),
            _ => value.bits_as(self.scalar),
        }
    }
}

/// The bits of a specialization constant.
pub fn word(data_type: &str, value: &str) -> Option<u32> {
    Element::named(data_type, false)?.bits(value.parse().ok()?).map(|bits| bits as u32)
}

/// `None` if the data is in a file, is too large, or has a type that is not known here.
pub fn bytes(declaration: &Statement) -> Option<Vec<u8>> {
    let element = Element::named(declaration.after("DATA_TYPE")?, declaration.words.contains(&"STD140"))?;
    let value = |keyword| declaration.after(keyword)?.parse::<SpecValue>().ok();
    let per_element = element.columns * element.rows;
    let listed = declaration.words.iter().position(|word| *word == "DATA").map(|start| &declaration.words[start + 1..]);
    let listed = match listed {
        Some(words) => Some(words.strip_suffix(&["END"])?),
        None => None,
    };
    let elements = match listed {
        Some(words) => words.len().div_ceil(per_element),
        None => declaration.after("SIZE")?.parse().ok()?,
    };
    let length = elements.checked_mul(element.columns * element.column_bytes())?;
    let mut bytes = vec![0; Some(length).filter(|length| (1..=BUFFER_LIMIT_MIB << 20).contains(&(*length as u64)))?];
    let mut put = |index: usize, value: SpecValue| {
        let (size, bits) = (element.scalar.bytes(), element.bits(value)?);
        let offset = index / element.rows * element.column_bytes() + index % element.rows * size;
        bytes[offset..offset + size].copy_from_slice(&bits.to_le_bytes()[..size]);
        Some(())
    };
    match (listed, value("FILL")) {
        (Some(words), _) => words.iter().enumerate().try_for_each(|(index, word)| put(index, word.parse().ok()?))?,
        (None, Some(value)) => (0..elements * per_element).try_for_each(|index| put(index, value))?,
        // A series has one number for each element, even of a vector.
        (None, None) => {
            let (first, step) = (value("SERIES_FROM")?, value("INC_BY")?);
            let series = std::iter::successors(Some(first), |last| Some(sum(*last, step)));
            series.take(elements).enumerate().try_for_each(|(index, value)| put(index, value))?;
        }
    }
    Some(bytes)
}

fn sum(one: SpecValue, other: SpecValue) -> SpecValue {
    let as_float = |value| match value {
        SpecValue::Float(value) => value,
        SpecValue::Integer(value) => value as f64,
        SpecValue::Bool(value) => value.into(),
    };
    match (one, other) {
        (SpecValue::Integer(one), SpecValue::Integer(other)) => SpecValue::Integer(one.wrapping_add(other)),
        _ => SpecValue::Float(as_float(one) + as_float(other)),
    }
}
