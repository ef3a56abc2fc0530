//! The ways to write bytes as numbers.

use std::borrow::Cow;

use crate::pattern::pattern;

#[derive(Clone, Copy)]
pub struct Spelling {
    radix: u32,
    /// The bytes in each number, low ones first; none for hex digits that simply run on in pairs.
    width: Option<usize>,
    has_prefix: bool,
}

impl Spelling {
    /// Whether the numbers show the order of the bytes, which whole words do not.
    pub fn shows_byte_order(self) -> bool {
        self.width.is_none_or(|width| width == 1)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        let hex =
            [Some(4), None, Some(2), Some(1)].into_iter().flat_map(|width| [(16, width, true), (16, width, false)]);
        let others = [10, 8].into_iter().flat_map(|radix| [4, 2, 1].map(|width| (radix, Some(width), false)));
        hex.chain(others).map(|(radix, width, has_prefix)| Self { radix, width, has_prefix })
    }

    fn decode(self, token: &str, bytes: &mut Vec<u8>) -> Option<()> {
        let token = if token.contains('_') { Cow::Owned(token.replace('_', "")) } else { Cow::Borrowed(token) };
        let token =
            ["u32", "u8", "UL", "ul", "u", "U"].iter().find_map(|end| token.strip_suffix(end)).unwrap_or(&token);
        let digits = match ["0x", "0X", "x"].iter().find_map(|prefix| token.strip_prefix(prefix)) {
            Some(digits) if self.has_prefix => digits,
            // C's `%#x` writes zero without a prefix.
            None if !self.has_prefix || token.bytes().all(|digit| digit == b'0') => token,
            _ => return None,
        };
        let Some(width) = self.width else {
            let pair = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
            bytes.extend((0..digits.len()).step_by(2).map(pair).collect::<Option<Vec<u8>>>()?);
            return Some(());
        };
        let value = i64::from_str_radix(digits, self.radix).ok()?;
        let limit = 1 << (8 * width);
        (-limit / 2..limit).contains(&value).then(|| bytes.extend(&value.to_le_bytes()[..width]))
    }

    /// Decodes the numbers that `text` starts with until there are `limit` bytes, and gives the text after them.
    pub fn decode_row<'a>(self, mut text: &'a str, limit: usize, bytes: &mut Vec<u8>) -> &'a str {
        pattern!(SEPARATOR, r#"^(?:[\s,"'\\+]|\(byte\)|/\*.*?\*/|//.*|#\s.*|(?-u:\b)b["'])*"#);
        let start = bytes.len();
        loop {
            let mut rest = &text[SEPARATOR.find(text).map_or(0, |found| found.end())..];
            if self.radix == 16 && bytes.len() > start {
                rest = rest.strip_prefix(['-', ':']).unwrap_or(rest);
            }
            let sign = usize::from(self.radix == 10 && rest.starts_with('-'));
            let length =
                sign + rest[sign..].bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
            let (token, after) = rest.split_at(length);
            let is_full = bytes.len() - start >= limit;
            if is_full || token.is_empty() || after.starts_with('.') || self.decode(token, bytes).is_none() {
                return rest;
            }
            text = after;
        }
    }
}
