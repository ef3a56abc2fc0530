//! Damaged samples never make the search panic.

use std::cell::Cell;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use super::fixtures::{MODULE, TEXT, open, samples};
use crate::tests::seeded;

/// Pieces that mean something to one of the readers.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\r", "\r\n", "\"", "'", "\\", "\\n", "\\u{", "\\x", "\\7", ";", "%", " = ", "!", "*\n", "+", "-", "> ", "```",
    "/*", "//", " # ", "&quot;", "\x1b[", "ü", "\u{a0}", "    ", "0x", "ffffffff", "00000010: ", "AwIjB", "\\03\\02#",
    "0x07230203, 0x00010000, ", "03 02 23 07", "\x03\x02\x23\x07\0\0\x01\0", "; SPIR-V\n", "; Version: 999.1\n",
    "OpCapability Shader\n", "OpMemoryModel Logical GLSL450", "OpFunctionEnd",
];

#[derive(Clone, Debug)]
enum TextDamage {
    Insert(&'static str),
    InsertByte(u8),
    Delete(usize),
    Repeat(usize),
    Truncate,
    WrapEachLine(&'static str),
}

impl TextDamage {
    fn any() -> impl Strategy<Value = Self> {
        prop_oneof![
            5 => select(PIECES).prop_map(Self::Insert),
            2 => any::<u8>().prop_map(Self::InsertByte),
            2 => (0..120_usize).prop_map(Self::Delete),
            2 => (0..120_usize).prop_map(Self::Repeat),
            2 => Just(Self::Truncate),
            1 => select(PIECES).prop_map(Self::WrapEachLine),
        ]
    }

    fn apply(&self, bytes: &mut Vec<u8>, place: Index) {
        // Most decisions are taken on the first lines.
        let at = place.index(bytes.len().min(1200) + 1);
        let end = bytes.len();
        match *self {
            Self::Insert(piece) => drop(bytes.splice(at..at, piece.bytes())),
            Self::InsertByte(byte) => bytes.insert(at, byte),
            Self::Delete(length) => drop(bytes.drain(at..end.min(at + length))),
            Self::Repeat(length) => bytes.extend_from_within(at..end.min(at + length)),
            Self::Truncate => bytes.truncate(at),
            Self::WrapEachLine(piece) => {
                let lines: Vec<&[u8]> = bytes.split(|&byte| byte == b'\n').collect();
                *bytes = lines.join(format!("{piece}\n{piece}").as_bytes());
            }
        }
    }
}

/// `PROPTEST_CASES` sets how many cases are tried.
#[test]
fn the_search_never_panics() {
    let mut forms = samples("");
    let json = serde_json::to_string(TEXT).unwrap();
    let escaped = format!("b'{}'", MODULE.escape_ascii());
    forms.extend([json, escaped, STANDARD.encode(MODULE), format!("```\n{TEXT}```\n{TEXT}")].map(String::into_bytes));
    forms.push([b"head", MODULE, b"size", MODULE].concat());

    let config = seeded(256);
    let (cases, found) = (config.cases, Cell::new(0));
    let damages = prop::collection::vec((TextDamage::any(), any::<Index>()), 1..8);
    let outcome = TestRunner::new(config).run(&(any::<Index>(), damages), |(form, damages)| {
        let mut content = form.get(&forms).clone();
        for (damage, place) in damages {
            damage.apply(&mut content, place);
        }
        found.set(found.get() + u32::from(open(content).is_ok()));
        Ok(())
    });
    outcome.unwrap();
    assert!(found.get() >= cases / 4, "only {} of {cases} cases still held a module, so most test little", found.get());
}
