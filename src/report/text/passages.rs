//! Keeps the report within the length that a tracker takes.

use crate::report::markdown::{block, shorten};

/// GitHub's limit for an issue is in characters; no text has more of those than of bytes.
const MAX_BYTES: usize = 65_536;

/// Of each quoted text.
pub const QUOTE_CHARS: usize = 2_400;

/// A stretch of the report.
pub struct Passage {
    pub text: String,
    /// What stands in its place if the report would be too long with it. One without is always kept.
    pub stand_in: Option<String>,
}

impl Passage {
    pub fn needed(text: String) -> Self {
        Self { text, stand_in: None }
    }

    pub fn optional(text: String) -> Self {
        Self { text, stand_in: Some(String::new()) }
    }
}

/// Joins the passages. Where room is short, the earlier ones get it.
pub fn fitted(passages: &[Passage]) -> String {
    let least = |passage: &Passage| passage.stand_in.as_ref().unwrap_or(&passage.text).len();
    let mut room = MAX_BYTES.saturating_sub(passages.iter().map(least).sum());
    let mut report = String::new();
    for passage in passages {
        let growth = passage.text.len().saturating_sub(least(passage));
        match &passage.stand_in {
            Some(stand_in) if growth >= room => report += stand_in,
            _ => {
                report += &passage.text;
                room -= growth;
            }
        }
    }
    report
}

pub fn quote(language: &str, text: &str) -> String {
    block(language, &shorten(text, QUOTE_CHARS))
}
