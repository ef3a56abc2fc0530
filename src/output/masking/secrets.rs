//! Takes what must not be shared out of text.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::folders::{self, MASK};
use super::free_text;
use super::matching::{MIN_BYTES, find, is_common, is_meant, is_ordinary_word, replaced, stands_alone};
use super::phrases::PhraseList;
use crate::pattern::pattern;
use crate::process::{is_text, without_colours};

pub struct Secrets {
    /// The names of the input, the user and the machine.
    pub(super) names: PhraseList,
    /// What a command or a script may hold by chance, and is therefore hidden only in what a tool printed.
    pub(super) surroundings: PhraseList,
    pub(super) working_folder: PathBuf,
}

impl Secrets {
    /// For what a tool printed: no secret is left even inside a word, and of a path only the last part.
    pub fn hide_in_output(&self, text: &str) -> String {
        // Colour codes go first, since one may stand in the middle of a secret. Secrets go before folders, since a
        // line of source with a slash in it would no longer be known afterwards.
        folders::hide_in_output(&self.without_secrets(&free_text::hide_by_form(&without_colours(text)), MASK))
    }

    /// For a file that a tool wrote. `None` for a binary with something to hide, which a mask might break.
    pub fn hide_in_written(&self, content: &[u8]) -> Option<Vec<u8>> {
        pattern!(STRING, r"[ -~]{8,}");
        let text = content.to_str_lossy();
        if is_text(content) {
            return Some(self.hide_in_output(&text).into_bytes());
        }
        let has_secret = |string: regex::Match| self.hide_in_output(string.as_str()) != string.as_str();
        let has_name = !find(&[&self.names], content, |found| found.len() >= MIN_BYTES).is_empty();
        (!has_name && !STRING.find_iter(&text).any(has_secret)).then(|| content.to_vec())
    }

    /// For a regular expression, which then finds the same text and more.
    pub fn hide_in_pattern(&self, pattern: &str) -> String {
        self.without_secrets(&folders::hide_in_pattern(pattern), ".*")
    }

    /// For a word of a command: as [`hide_in_name`](Self::hide_in_name), and a path loses its folders.
    pub fn hide_in_word(&self, word: &[u8]) -> Vec<u8> {
        let text = word.to_str_lossy();
        let value = text.rsplit('=').next().unwrap_or_default();
        // A word such as `build` is more often a subcommand than the folder of that name.
        let is_plain = value.bytes().all(|byte| byte.is_ascii_lowercase() || b"./\\".contains(&byte));
        if !is_plain && Path::new(value).iter().count() == 1 && self.working_folder.join(value).is_dir() {
            return self.hide_in_name(format!("{}{MASK}", &text[..text.len() - value.len()]).as_bytes());
        }
        let hidden = folders::hide_in_word(&text);
        self.hide_in_name(if hidden == text { word } else { hidden.as_bytes() })
    }

    /// For a name that must go on working. A name such as `heatLevel` is no part of it by chance, but a variable
    /// `loop` must leave `--loop-peeling` alone.
    pub fn hide_in_name(&self, word: &[u8]) -> Vec<u8> {
        replaced(word, &find(&[&self.names], word, |found| is_meant(word, found)), MASK)
    }

    /// For a script or another text file of the user's. Whether it still works has to be tried.
    pub fn hide_in_file(&self, content: &[u8]) -> Vec<u8> {
        let mut hidden = Vec::new();
        for line in replaced(content, &self.names_in_file(content), MASK).lines_with_terminator() {
            let text = line.to_str_lossy();
            let shown = folders::hide_in_script(&free_text::hide_by_form(&free_text::hide_comment(&text)), |_| {});
            hidden.extend(if shown == text { line } else { shown.as_bytes() });
        }
        hidden
    }

    /// The names that a file of the user's gives away.
    pub fn names_in(&self, content: &[u8]) -> BTreeSet<String> {
        let spelt = |text: &[u8], found: Vec<Range<usize>>| {
            found.into_iter().map(|found| text[found].to_str_lossy().into_owned()).collect()
        };
        if is_text(content) {
            return spelt(content, self.names_in_file(content));
        }
        if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(content) {
            let text = encoding.decode(content).0;
            return spelt(text.as_bytes(), self.names_in_file(text.as_bytes()));
        }
        // A binary holds any short or plain word by chance.
        let is_telling = |name: &[u8]| name.len() > MIN_BYTES && !is_ordinary_word(name) && !is_common(name);
        spelt(content, find(&[&self.names], content, |found| is_telling(&content[found.clone()])))
    }

    /// The names, and the paths with folders of their own. A scratch file's path tells nothing.
    pub fn names_and_paths_in(&self, content: &[u8]) -> BTreeSet<String> {
        let mut found = self.names_in(content);
        if is_text(content) {
            folders::hide_in_script(&content.to_str_lossy(), |path| {
                found.extend((!Path::new(path).starts_with(std::env::temp_dir())).then(|| path.to_owned()));
            });
        }
        found
    }

    /// All that [`hide_in_file`](Self::hide_in_file) would take out of a file, comments aside.
    pub fn private_text_in(&self, content: &[u8]) -> BTreeSet<String> {
        let mut found = self.names_and_paths_in(content);
        if is_text(content) {
            found.extend(free_text::found_by_form(&content.to_str_lossy()));
        }
        found
    }

    fn names_in_file(&self, text: &[u8]) -> Vec<Range<usize>> {
        let counts = |found: &Range<usize>| found.len() >= MIN_BYTES && !is_common(&text[found.clone()]);
        find(&[&self.names], text, |found| counts(found) && is_meant(text, found))
    }

    fn without_secrets(&self, text: &str, mask: &str) -> String {
        let text = text.as_bytes();
        let counts = |found: &Range<usize>| found.len() >= MIN_BYTES || stands_alone(text, found);
        replaced(text, &find(&[&self.names, &self.surroundings], text, counts), mask).to_str_lossy().into_owned()
    }
}
