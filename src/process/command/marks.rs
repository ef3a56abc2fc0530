//! The marks in a command's words that stand for the paths of a run.

use crate::pattern::pattern;

/// Stands for the candidate's path.
pub const INPUT_MARK: &str = "{}";
/// Stands for a fresh path that the command may write to.
pub const OUTPUT_MARK: &str = "{out}";

/// A stretch of one word of a command, or of a shell line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordPart<'a> {
    Text(&'a [u8]),
    /// The path of a given file, counted from 0: `{}` is 0 and `{2}` is 1.
    File(usize),
    Output,
}

/// Splits `word` at its marks, for a run on `file_count` files.
///
/// `{2}` also occurs in regular expressions and in a shell's `${2}`. So it is a mark only if there is such a file, and
/// never after a dollar sign.
pub fn word_parts(word: &[u8], file_count: usize) -> Vec<WordPart<'_>> {
    pattern!(bytes BRACES, r"\{(out|[0-9]*)\}");
    let mut parts = Vec::new();
    let mut done = 0;
    for braces in BRACES.find_iter(word) {
        let before = &word[done..braces.start()];
        let is_mark_of = |file: &usize| file_mark(*file).as_bytes() == braces.as_bytes();
        let mark = match (0..file_count.max(1)).find(is_mark_of) {
            Some(file) if file == 0 || !before.ends_with(b"$") => WordPart::File(file),
            None if braces.as_bytes() == OUTPUT_MARK.as_bytes() => WordPart::Output,
            _ => continue,
        };
        if !before.is_empty() {
            parts.push(WordPart::Text(before));
        }
        parts.push(mark);
        done = braces.end();
    }
    if done < word.len() {
        parts.push(WordPart::Text(&word[done..]));
    }
    parts
}

/// The mark of a given file, counted from 0.
pub(super) fn file_mark(file: usize) -> String {
    if file == 0 { INPUT_MARK.to_owned() } else { format!("{{{}}}", file + 1) }
}
