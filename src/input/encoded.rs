//! Bytes that are packed into a string of a text: base64, and literals with escapes.
//!
//! The way in which the magic number is written shows the encoding.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::{Captures, Regex};

use super::lines::TextLine;
use crate::module::words::HEADER_BYTES;
use crate::pattern::pattern;

/// The bytes of one string, from its magic number on.
pub struct EncodedString {
    /// In the user's file.
    pub line: usize,
    pub bytes: Vec<u8>,
    /// Whether quotes show where the bytes start and end. Otherwise text or other data may have come with them.
    pub has_exact_ends: bool,
}

// In either byte order, and one or two bytes into a group of three.
pattern!(BASE64_MAGIC, r"AwIjB|ByMCA|[A-Za-z0-9+/_-](?:[AQgw]MCIwcA|[A-Za-z0-9+/_-]{2}DAiMH)");
pattern!(ESCAPED_MAGIC, r"\\(x?0{0,2})3\\x?0{0,2}2(?:#|\\x?23|\\0?43)|(?:\\a|\\(x?0{0,2})7)#\\(x?0{0,2})2");

pub fn strings(lines: &[TextLine]) -> Vec<EncodedString> {
    let mut strings = Vec::new();
    let mut cursor = TextCursor { lines, rest: "", number: 0 };
    while cursor.next_line() {
        while let Some(magic) = ESCAPED_MAGIC.captures(cursor.rest) {
            strings.push(read_escaped(&mut cursor, &magic));
        }
        while let Some(magic) = BASE64_MAGIC.find(cursor.rest) {
            cursor.rest = &cursor.rest[magic.start()..];
            strings.push(read_base64(&mut cursor));
        }
    }
    // A program that looks for the magic number has it as a string too.
    strings.retain(|string| string.bytes.len() > HEADER_BYTES);
    strings
}

/// A place in the text, with all that follows it.
struct TextCursor<'a> {
    /// What is left of the current line.
    rest: &'a str,
    number: usize,
    /// The lines below it.
    lines: &'a [TextLine<'a>],
}

impl<'a> TextCursor<'a> {
    fn line_below(&self) -> &'a str {
        self.lines.first().map_or("", |line| &line.text)
    }

    fn next_line(&mut self) -> bool {
        let Some(line) = self.lines.split_off_first() else { return false };
        (self.rest, self.number) = (&line.text, line.number);
        true
    }
}

fn read_base64(cursor: &mut TextCursor) -> EncodedString {
    // JSON escapes the slash, and the line ends of wrapped rows.
    pattern!(DIGITS, r"(?:[A-Za-z0-9+/_-]|\\[/nr])+");
    pattern!(LINE_END, r#"^[\s"'+,\\]*$"#);
    const SHORTEST_ROW: usize = 16;

    let line = cursor.number;
    let mut digits = String::new();
    let mut row = DIGITS.find(cursor.rest);
    while let Some(found) = row {
        digits += &found.as_str().replace(r"\n", "").replace(r"\r", "").replace('\\', "");
        cursor.rest = &cursor.rest[found.end()..];
        // Only a short row is surely the last. Other text that is taken for a row does no harm after the module's end.
        let is_short = line != cursor.number && found.len() < SHORTEST_ROW;
        if is_short || !LINE_END.is_match(cursor.rest) {
            break;
        }
        let below: Vec<_> = DIGITS.find_iter(cursor.line_below()).collect();
        if below.is_empty() || below.iter().any(|run| starts_with(&BASE64_MAGIC, run.as_str())) {
            break;
        }
        // Whatever stands before the row on its line is a margin.
        row = below.last().copied();
        cursor.next_line();
    }
    let mut digits = digits.replace('-', "+").replace('_', "/");
    // Zero bits fill up the last group, and the bytes that they make are dropped again.
    let length = digits.len() * 3 / 4;
    digits += &"A".repeat(digits.len().next_multiple_of(4) - digits.len());
    let mut bytes = STANDARD_NO_PAD.decode(digits).expect("whole groups of base64 digits");
    bytes.truncate(length);
    EncodedString { line, bytes, has_exact_ends: false }
}

/// What a digit after a backslash means. The languages disagree, as in `\06`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NumericEscape {
    /// LLVM and MLIR: two hex digits.
    HexPair,
    /// C and protocol buffers: up to three octal digits.
    Octal,
    /// Python, Rust and Go write `\x03`. Only `\0` may stand without the `x`.
    OnlyZero,
}

fn read_escaped(cursor: &mut TextCursor, magic: &Captures) -> EncodedString {
    pattern!(JOINT, r#"^[\s+\\]*b?(["'])"#);
    pattern!(LINE_END, r"^[\s+\\]*$");

    let numeric = match magic.iter().skip(1).flatten().next().map(|prefix| prefix.as_str()) {
        Some("0") => NumericEscape::HexPair,
        Some("x0") => NumericEscape::OnlyZero,
        _ => NumericEscape::Octal,
    };
    let (before, rest) = cursor.rest.split_at(magic.get_match().start());
    cursor.rest = rest;
    let line = cursor.number;
    let mut quote = before.chars().next_back().filter(|last| matches!(last, '"' | '\''));
    let mut bytes = Vec::new();
    loop {
        if !unescape_up_to(quote, numeric, &mut cursor.rest, &mut bytes) {
            return EncodedString { line, bytes, has_exact_ends: false };
        }
        // Literals that stand side by side are one string.
        if LINE_END.is_match(cursor.rest) && JOINT.is_match(cursor.line_below()) {
            cursor.next_line();
        }
        let Some(joint) = JOINT.captures(cursor.rest) else { break };
        let next = &cursor.rest[joint.get_match().end()..];
        if starts_with(&ESCAPED_MAGIC, next) {
            break;
        }
        (quote, cursor.rest) = (joint[1].chars().next(), next);
    }
    EncodedString { line, bytes, has_exact_ends: true }
}

fn starts_with(magic: &Regex, text: &str) -> bool {
    const LONGEST: usize = r"\x03\x02\x23".len();
    magic.find(text.get(..LONGEST).unwrap_or_default()).is_some_and(|found| found.start() == 0)
}

/// Moves `text` past the closing quote, or else to its end, and tells whether there was such a quote.
fn unescape_up_to(quote: Option<char>, numeric: NumericEscape, text: &mut &str, bytes: &mut Vec<u8>) -> bool {
    while let Some(c) = text.chars().next() {
        *text = &text[c.len_utf8()..];
        if Some(c) == quote {
            return true;
        }
        if c != '\\' {
            bytes.extend(c.encode_utf8(&mut [0; 4]).bytes());
        } else if let Some((byte, length)) = escape(text, numeric) {
            bytes.push(byte);
            *text = &text[length..];
        }
    }
    false
}

/// The byte that `text` stands for after a backslash, and the length of its spelling.
fn escape(text: &str, numeric: NumericEscape) -> Option<(u8, usize)> {
    let hex_pair = |digits: &str| u8::from_str_radix(digits.get(..2)?, 16).ok();
    if numeric == NumericEscape::HexPair
        && let Some(byte) = hex_pair(text)
    {
        return Some((byte, 2));
    }
    let byte = match *text.as_bytes().first()? {
        b'x' => return Some((hex_pair(&text[1..])?, 3)),
        b'0'..=b'7' if numeric == NumericEscape::Octal => {
            let length = text.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
            return Some((u8::from_str_radix(&text[..length], 8).ok()?, length));
        }
        b'0' => 0,
        b'a' => 0x07,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0b,
        b'f' => 0x0c,
        b'r' => b'\r',
        b'e' => 0x1b,
        other if other.is_ascii() => other,
        _ => return None,
    };
    Some((byte, 1))
}
