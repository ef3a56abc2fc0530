//! Where a name stands in a text, and whether it stands there by chance.

use std::ops::Range;

use super::phrases::PhraseList;
use crate::pattern::pattern;

/// Shorter text tells nothing, and is a part of too many words.
pub const MIN_BYTES: usize = 4;

/// Half of all inputs have one of these names, and a script has it for reasons of its own.
const COMMON_NAMES: &[&str] =
    &["main", "test", "shader", "module", "input", "output", "param", "true", "false", "done", "exit", "case", "read"];

/// The options that a compiler takes with a name right behind them.
const BEFORE_NAME: &[&[u8]] = &[b"-D", b"-U", b"-I", b"/D"];

/// Where `text` has a phrase that `counts`, in order. Those that overlap are joined.
pub fn find(lists: &[&PhraseList], text: &[u8], counts: impl Fn(&Range<usize>) -> bool) -> Vec<Range<usize>> {
    let mut all: Vec<Range<usize>> = Vec::new();
    for start in 0..text.len() {
        let lengths = lists.iter().flat_map(|list| list.lengths_at_start(&text[start..]));
        let Some(end) = lengths.map(|length| start + length).filter(|&end| counts(&(start..end))).max() else {
            continue;
        };
        match all.last_mut() {
            Some(last) if start < last.end => last.end = last.end.max(end),
            _ => all.push(start..end),
        }
    }
    all
}

pub fn replaced(text: &[u8], found: &[Range<usize>], mask: &str) -> Vec<u8> {
    let (mut shown, mut done) = (Vec::new(), 0);
    for range in found {
        shown.extend(&text[done..range.start]);
        shown.extend(mask.as_bytes());
        done = range.end;
    }
    shown.extend(&text[done..]);
    shown
}

/// Whether a name in a command or a script is that name, and not a part of some other word or an option.
pub fn is_meant(text: &[u8], found: &Range<usize>) -> bool {
    const MAX_WORD_BYTES: usize = 256;
    let before = &text[found.start.saturating_sub(MAX_WORD_BYTES)..found.start];
    let lead = before.rsplit(|byte| byte.is_ascii_whitespace() || b"'\"".contains(byte)).next().unwrap_or_default();
    let is_in_define = BEFORE_NAME.iter().any(|option| lead.starts_with(option));
    let is_in_option = lead.starts_with(b"-") && !lead.contains(&b'=') && !lead.contains(&b'/');
    (found.len() >= MIN_BYTES && (is_in_define || !is_ordinary_word(&text[found.clone()])))
        || (stands_alone(text, found) && !is_in_option)
}

/// Whether many inputs have this name. That covers built-in names, types and the settings of a compiler.
pub fn is_common(name: &[u8]) -> bool {
    pattern!(
        STANDARD,
        r"(?x) ^( (gl|GL)_\w+ | (target-env|client)\x20[a-z]+[\d.]+ | entry-point\x20main | \#version\x20\d+
          | (void|bool|u?int|half|float|double|[biud]?vec|d?mat) [\dx]* (_t)? )$"
    );
    str::from_utf8(name).is_ok_and(|name| COMMON_NAMES.contains(&name) || STANDARD.is_match(name))
}

/// Such as `color`, `Sample` or `loop-peeling`.
pub fn is_ordinary_word(name: &[u8]) -> bool {
    name[0].is_ascii_alphabetic() && name[1..].iter().all(|byte| byte.is_ascii_lowercase() || *byte == b'-')
}

pub fn stands_alone(text: &[u8], found: &Range<usize>) -> bool {
    let neighbours = [text[..found.start].last(), text.get(found.end)];
    !neighbours.into_iter().flatten().any(u8::is_ascii_alphanumeric)
}
