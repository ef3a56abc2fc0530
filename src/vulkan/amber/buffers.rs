//! The buffers of a script, each with the values that it must hold afterwards.

use super::expectations;
use super::numbers::{self, ROW};
use super::sections::ScriptSections;
use crate::analysis::interface::{ScalarKind, ScalarType};
use crate::data::{Allowed, FloatBounds, padded_words};

/// Amber gives a buffer one type, and compares by that. So the type is the one that tests the inexact floats.
pub fn declare(script: &mut ScriptSections, name: &str, bytes: &[u8], allowed: &[Allowed], others: &[FloatBounds]) {
    let words = padded_words(bytes);
    let has_singles = allowed.iter().any(|allowed| matches!(allowed, Allowed::Between(..)));
    let fitting_size = others.iter().map(|float| float.size).find(|size| (4 * words.len()).is_multiple_of(*size));
    // Floats do not keep the bits of a NaN.
    let is_all_tested = if has_singles && !words.iter().any(|word| f32::from_bits(*word).is_nan()) {
        as_floats(script, name, &words, allowed);
        others.is_empty()
    } else {
        as_integers(script, name, fitting_size.unwrap_or(4), &words, allowed, others)
    };
    if !is_all_tested {
        script.gap(format!("Amber cannot test every value of {name}, so a wrong one may pass"));
    }
}

fn as_floats(script: &mut ScriptSections, name: &str, words: &[u32], allowed: &[Allowed]) {
    let text = |word: u32| numbers::word(word, true);
    add_declaration(script, name, "float", Vec::from_iter(words.iter().map(|word| text(*word))), &text(0));
    let mut exact = Vec::new();
    for (index, allowed) in allowed.iter().enumerate() {
        exact.push(if let Allowed::Exactly(word) = allowed { Some(text(*word)) } else { None });
        if let Allowed::Between(low, high) = *allowed {
            expectations::between(script, &format!("{name} IDX {}", 4 * index), low, high);
        }
    }
    expect_exactly(script, name, 4, &exact);
}

/// As unsigned integers of `size` bytes. Tells whether every known value could be tested.
fn as_integers(
    script: &mut ScriptSections,
    name: &str,
    size: usize,
    words: &[u32],
    allowed: &[Allowed],
    others: &[FloatBounds],
) -> bool {
    let given = regroup(words.iter().map(|word| Some(*word)), size);
    add_declaration(script, name, &format!("uint{}", 8 * size), given.into_iter().flatten().collect(), "0");
    let exact = allowed.iter().map(|allowed| if let Allowed::Exactly(word) = allowed { Some(*word) } else { None });
    let integers = regroup(exact.clone(), size);
    let mut is_all_tested = integers.iter().flatten().count() * size == exact.flatten().count() * 4;
    expect_exactly(script, name, size, &integers);

    let singles = allowed.iter().enumerate().filter_map(|(index, allowed)| match *allowed {
        Allowed::Between(low, high) => {
            Some(FloatBounds { offset: 4 * index, size: 4, low: low.into(), high: high.into() })
        }
        _ => None,
    });
    for float in singles.chain(others.iter().copied()) {
        // The bits of floats are in order only on one side of zero.
        if float.size != size || !float.offset.is_multiple_of(size) || (float.low <= 0.0 && float.high >= 0.0) {
            is_all_tested = false;
            continue;
        }
        let scalar = ScalarType { kind: ScalarKind::Float, bits: 8 * size as u32 };
        let (one, other) = (scalar.encode_float(float.low), scalar.encode_float(float.high));
        for (comparison, bits) in [("GE", one.min(other)), ("LE", one.max(other))] {
            script.expectations.push(format!("EXPECT {name} IDX {} {comparison} {bits}", float.offset));
        }
    }
    is_all_tested
}

/// The same bytes as integers of `size` bytes, each `None` if any of its bytes is not known.
fn regroup(words: impl Iterator<Item = Option<u32>>, size: usize) -> Vec<Option<String>> {
    let bytes: Vec<_> = words.flat_map(|word| [0, 1, 2, 3].map(|at| Some(word?.to_le_bytes()[at]))).collect();
    let integer =
        |bytes: &[Option<u8>]| bytes.iter().rev().try_fold(0, |high, byte| Some(high << 8 | u64::from((*byte)?)));
    bytes.chunks(size).map(|bytes| integer(bytes).map(|value| value.to_string())).collect()
}

fn add_declaration(script: &mut ScriptSections, name: &str, data_type: &str, values: Vec<String>, zero: &str) {
    let is_blank = values.iter().all(|value| value == zero);
    let content = if is_blank { format!("SIZE {} FILL {zero}", values.len()) } else { numbers::data(&values) };
    script.declarations.push(format!("BUFFER {name} DATA_TYPE {data_type} {content}"));
}

fn expect_exactly(script: &mut ScriptSections, name: &str, size: usize, values: &[Option<String>]) {
    let mut offset = 0;
    for row in values.chunk_by(|one, next| one.is_some() == next.is_some()).flat_map(|run| run.chunks(ROW)) {
        let known: Vec<&str> = row.iter().flatten().map(String::as_str).collect();
        if !known.is_empty() {
            script.expectations.push(format!("EXPECT {name} IDX {offset} EQ {}", known.join(" ")));
        }
        offset += size * row.len();
    }
}
