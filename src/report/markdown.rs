//! Puts other people's text into Markdown so that it stays text.

use crate::process::without_colours;

/// Enough for a name or a short message within a sentence.
pub const SPAN_CHARS: usize = 100;

/// A fenced block that nothing in `text` can close.
pub fn block(language: &str, text: &str) -> String {
    let text = printable(text);
    let fence = "`".repeat(longest_backtick_run(&text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end_matches('\n'))
}

/// A code span of at most `limit` characters, on one line.
pub fn span(text: &str, limit: usize) -> String {
    let mut line = printable(text).split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = line.char_indices().nth(limit) {
        line.replace_range(end.., "…");
    }
    let ticks = "`".repeat(longest_backtick_run(&line) + 1);
    let padding = if line.contains('`') || line.is_empty() { " " } else { "" };
    format!("{ticks}{padding}{line}{padding}{ticks}")
}

/// The start and the end of `text`, if it has more than `limit` characters: a failure may be told at either.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    let start = &text[..text.char_indices().nth(limit / 2).map_or(0, |(at, _)| at)];
    let end = &text[text.char_indices().nth_back(limit / 2).map_or(0, |(at, _)| at)..];
    let start = start.rsplit_once('\n').map_or(start, |(whole_lines, _)| whole_lines);
    let end = end.trim_end().split_once('\n').map_or(end, |(_, whole_lines)| whole_lines);
    format!("{start}\n[…]\n{end}")
}

/// Without colour codes and other control characters, which a tracker would drop or refuse.
fn printable(text: &str) -> String {
    without_colours(text).replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
