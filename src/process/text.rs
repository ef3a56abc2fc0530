//! Other programs' text: telling it from a binary, and making it plain.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::pattern::pattern;

const EXCERPT_LINES: usize = 30;
const EXCERPT_COLUMNS: usize = 400;
/// So much of a file's start tells whether it is text.
const HEAD_BYTES: usize = 1024;

/// The escape sequences that set a colour, choose a character set or make a link. `sed -E` reads it the same way.
pub const COLOUR_CODE: &str = "\x1b(\\[[0-?]*[ -/]*[@-~]|[()][0-~]|][^\x07\x1b\n]*(\x07|\x1b\\\\))";

/// `text` without its colour codes.
pub fn without_colours(text: &str) -> Cow<'_, str> {
    pattern!(CODE, COLOUR_CODE);
    if text.contains('\x1b') { CODE.replace_all(text, "") } else { Cow::Borrowed(text) }
}

/// Whether the content of a file is text, going by its start: a binary soon has a zero byte.
pub fn is_text(content: &[u8]) -> bool {
    !content[..content.len().min(HEAD_BYTES)].contains(&0)
}

/// The start of a file, if it can be read and is text.
pub fn text_head(file: &Path) -> Option<Vec<u8>> {
    let mut head = Vec::new();
    File::open(file).ok()?.take(HEAD_BYTES as u64).read_to_end(&mut head).ok()?;
    is_text(&head).then_some(head)
}

/// A tool's output, indented and cut to a screenful, with no control character left to act on the terminal.
pub fn excerpt(output: &str) -> String {
    let output = without_colours(output);
    let count = output.lines().count();
    if count == 0 {
        return "    (nothing)".to_owned();
    }
    let left_out = EXCERPT_LINES / 2..count.saturating_sub(EXCERPT_LINES / 2);
    let mut shown = Vec::new();
    for (place, line) in output.lines().enumerate() {
        if !left_out.contains(&place) {
            let start: String = line.chars().take(EXCERPT_COLUMNS).collect();
            shown.push(format!("    {}", start.replace(char::is_control, " ")));
        } else if place == left_out.start {
            shown.push(format!("    [{} more lines]", left_out.len()));
        }
    }
    shown.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_and_links_go_and_their_text_stays() {
        let text = "\x1b[1;38:5:9merror\x1b(B\x1b[m:\x1b[K\t\x1b]8;;file:///a\x1b\\here\x1b]8;;\x07 [1m";
        assert_eq!(without_colours(text), "error:\there [1m");
    }

    #[test]
    fn a_code_without_an_end_swallows_nothing() {
        assert_eq!(without_colours("\x1b]0;title\nerror\x07"), "\x1b]0;title\nerror\x07");
    }
}
