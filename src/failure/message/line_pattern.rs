//! A regular expression for one line, which knows where the line's numbers stand.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use regex::Regex;

/// Matches within one line. Its text means the same to `grep -E`.
///
/// It is compiled when it is first used: most are learnt from other failures, and only ever compared as text.
#[derive(Clone, Debug, Default)]
pub struct LinePattern {
    source: String,
    compiled: OnceLock<Regex>,
    /// The parts of `source` that stand for a number or an id.
    slots: Vec<Range<usize>>,
    /// With a group for each slot.
    capturing: OnceLock<Regex>,
}

impl LinePattern {
    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub(super) fn new(source: String) -> Self {
        Self { source, ..Self::default() }
    }

    pub(super) fn is_match(&self, line: &str) -> bool {
        let compile = || Regex::new(&self.source).expect("a short pattern of escaped text and fixed parts");
        self.compiled.get_or_init(compile).is_match(line)
    }

    pub(super) fn has_numbers(&self) -> bool {
        !self.slots.is_empty()
    }

    /// Where the numbers and ids of `line` stand, if it matches.
    pub(super) fn numbers_in(&self, line: &str) -> Option<Vec<Range<usize>>> {
        // Only the slots are greedy, so that no wildcard before one takes its first digits.
        let source = || format!("(?U){}", self.filled(|_, slot| format!("((?-U){slot})")));
        let regex = self.capturing.get_or_init(|| Regex::new(&source()).expect("the pattern, with groups"));
        Some(regex.captures(line)?.iter().skip(1).take(self.slots.len()).flatten().map(|it| it.range()).collect())
    }

    /// The source of a pattern in which the numbers that `kept` gives must match.
    pub(super) fn keeping<'a>(&self, kept: impl Fn(usize) -> Option<&'a str>) -> String {
        self.filled(|index, slot| kept(index).map_or_else(|| slot.to_owned(), escape))
    }

    /// The source with each slot replaced. `fill` gets the slot's index and its pattern.
    fn filled(&self, fill: impl Fn(usize, &str) -> String) -> String {
        let (mut text, mut done) = (String::new(), 0);
        for (index, slot) in self.slots.iter().enumerate() {
            text += &self.source[done..slot.start];
            text += &fill(index, &self.source[slot.clone()]);
            done = slot.end;
        }
        text + &self.source[done..]
    }

    pub(super) fn push(&mut self, pattern: &str) {
        self.source += pattern;
    }

    pub(super) fn push_slot(&mut self, pattern: &str) {
        self.slots.push(self.source.len()..self.source.len() + pattern.len());
        self.source += pattern;
    }
}

impl fmt::Display for LinePattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.source)
    }
}

/// What `[[:space:]]` matches.
pub fn is_space(letter: char) -> bool {
    letter.is_ascii_whitespace() || letter == '\x0b'
}

/// Unlike `regex::escape`, escapes only what POSIX allows to be escaped.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if r"\.[(){*+?|^$".contains(letter) {
            escaped.push('\\');
        }
        // No word of a shell can hold a NUL.
        escaped.push(if letter == '\0' { '.' } else { letter });
    }
    escaped
}
