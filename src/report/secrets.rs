//! What must not reach an anonymous bundle, and taking it out of text.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use anyhow::Result;

use crate::pattern::pattern;

/// Shorter text tells nothing, and is a part of too many words.
const MIN_BYTES: usize = 4;
/// Stands where a secret was. It is safe in a shell and in a file name.
pub const MASK: &str = "___";

pub struct Secrets {
    finder: AhoCorasick,
    home: Option<PathBuf>,
}

impl Secrets {
    /// The input's `texts` but for those that had to be `kept` in the result, its file's name, and who the user is.
    pub fn new(texts: &[String], kept: &[String], input: &Path) -> Result<Self> {
        let mut secrets = BTreeSet::new();
        for line in texts.iter().filter(|text| !kept.contains(text)).flat_map(|text| text.lines()).map(str::trim) {
            // A tool quotes a name as it is, or as the disassembler spells it in an id.
            let as_id = line.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            if line.len() >= MIN_BYTES && line.contains(char::is_alphanumeric) {
                secrets.extend([line.to_owned(), as_id]);
            }
        }
        let home = std::env::home_dir().filter(|home| home.parent().is_some());
        let users = ["USER", "LOGNAME", "USERNAME"].into_iter().filter_map(std::env::var_os);
        let file = Some(input).filter(|input| *input != Path::new("-"));
        let paths = [home.as_deref().map(Path::as_os_str), home.as_deref().and_then(Path::file_name)];
        let stem = file.and_then(Path::file_stem).filter(|stem| stem.len() >= MIN_BYTES);
        let names = [file.and_then(Path::file_name), stem];
        let personal = paths.into_iter().chain(names).flatten().map(ToOwned::to_owned).chain(users);
        secrets.extend(personal.map(|name| name.to_string_lossy().into_owned()).filter(|name| name.len() > 1));
        Ok(Self { finder: AhoCorasick::new(secrets)?, home })
    }

    pub fn home(&self) -> Option<&Path> {
        self.home.as_deref()
    }

    /// For what a tool printed: no secret is left even inside a word, and of a path only the last part.
    pub fn hide_in_output(&self, text: &str) -> String {
        pattern!(FOLDERS, r#"\B/(?:[^\s/:'"`]+/)+"#);
        let text = FOLDERS.replace_all(text, format!("{MASK}/"));
        self.pieces(text.as_bytes()).join(MASK)
    }

    /// The parts of `text` between its secrets.
    pub fn pieces(&self, text: &[u8]) -> Vec<String> {
        let pieces = self.split(text, |found| found.len() >= MIN_BYTES || stands_alone(text, found));
        pieces.into_iter().map(|piece| String::from_utf8_lossy(piece).into_owned()).collect()
    }

    /// For a word of a command, which must go on working: a variable `loop` leaves `--loop-peeling` alone.
    pub fn hide_in_word(&self, word: &[u8]) -> Vec<u8> {
        let is_in_option = |at: usize| {
            let word = word[..at].rsplit(u8::is_ascii_whitespace).next().unwrap_or_default();
            word.starts_with(b"-") && !word.contains(&b'=') && !word.contains(&b'/')
        };
        let is_secret = |found: &Range<usize>| stands_alone(word, found) && !is_in_option(found.start);
        self.split(word, is_secret).join(MASK.as_bytes())
    }

    fn split<'a>(&self, text: &'a [u8], counts: impl Fn(&Range<usize>) -> bool) -> Vec<&'a [u8]> {
        let mut found: Vec<_> = self.finder.find_overlapping_iter(text).map(|m| m.range()).filter(counts).collect();
        found.sort_by_key(|range| range.start);
        let (mut pieces, mut end) = (Vec::new(), 0);
        for range in found {
            if range.start >= end {
                pieces.push(&text[end..range.start]);
            }
            end = end.max(range.end);
        }
        pieces.push(&text[end..]);
        pieces
    }
}

fn stands_alone(text: &[u8], found: &Range<usize>) -> bool {
    let neighbours = [text[..found.start].last(), text.get(found.end)];
    !neighbours.into_iter().flatten().any(u8::is_ascii_alphanumeric)
}
