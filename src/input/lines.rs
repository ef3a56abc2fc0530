//! Cuts text into numbered lines, and takes off what a terminal, a web page, a string literal or a diff put on it.

use std::borrow::Cow;

use regex::{Match, Regex};

use crate::pattern::pattern;
use crate::process::without_colours;

/// A line without its line feed. A carriage return stays, since inside a string it may be the module's own.
pub struct TextLine<'a> {
    /// In the user's file, from 1. The lines of one string literal share a number.
    pub number: usize,
    pub text: Cow<'a, str>,
}

pattern!(OPCODE, r"(?-u:\b)Op[A-Z]");
pattern!(MEMORY_MODEL, r"OpMemoryModel +\w+ +\w+");
pattern!(ENTRY_POINT, r"OpEntryPoint +\w+ +%");
pattern!(LITERAL, r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?:^|\s)//.*"#);

/// The byte at which the lines of a text end.
pub fn line_end(text: &[u8]) -> u8 {
    if text.contains(&b'\n') { b'\n' } else { b'\r' }
}

/// The lines of `text` as a disassembler or a dump tool wrote them, margins aside.
pub fn plain(text: &str) -> Vec<TextLine<'_>> {
    let end = char::from(line_end(text.as_bytes()));
    let lines = text.split(end).zip(1..).map(|(text, number)| TextLine { number, text: without_colours(text) });
    let mut lines: Vec<TextLine> = lines.collect();
    decode_entities(&mut lines);
    keep_new_side_of_diffs(&mut lines);
    unquote(lines)
}

/// Every module with an entry point or an import has a string, and its quote shows how the text was escaped.
fn first_quote_is(spelling: &str, lines: &[TextLine]) -> bool {
    pattern!(FIRST_QUOTE, r#"Op(?:EntryPoint \w+ %\w+|ExtInstImport) +([^\w\s]\S*)"#);
    let quote = lines.iter().rev().find_map(|line| FIRST_QUOTE.captures(&line.text));
    quote.is_some_and(|quote| quote[1].starts_with(spelling))
}

fn decode_entities(lines: &mut [TextLine]) {
    if first_quote_is("&", lines) {
        for line in lines {
            line.text = html_escape::decode_html_entities(&line.text).into_owned().into();
        }
    }
}

/// A diff is a block of marked lines that adds an instruction.
fn keep_new_side_of_diffs(lines: &mut Vec<TextLine>) {
    pattern!(ADDED, r"^\+\s*(%\S+ = +)?Op[A-Z]");
    let is_marked = |line: &TextLine| line.text.starts_with([' ', '+', '-', '\r']) || line.text.is_empty();
    let mut removed = Vec::new();
    for block in lines.chunk_by_mut(|a, b| is_marked(a) && is_marked(b)) {
        let is_diff = block.iter().any(|line| ADDED.is_match(&line.text));
        for line in block {
            removed.push(is_diff && line.text.starts_with('-'));
            if let (true, Some(rest)) = (is_diff, line.text.strip_prefix([' ', '+'])) {
                line.text = rest.to_owned().into();
            }
        }
    }
    let mut removed = removed.into_iter();
    lines.retain(|_| removed.next() == Some(false));
}

/// If the module stands in string literals of a program or of JSON, this gives their contents in place of the lines.
fn unquote(lines: Vec<TextLine<'_>>) -> Vec<TextLine<'_>> {
    pattern!(KEY, r#"\w+["']?\s*[:=]\s*$"#);
    let last =
        |instruction: &Regex| lines.iter().rev().find_map(|line| Some((&*line.text, instruction.find(&line.text)?)));
    let Some((text, model)) = last(&MEMORY_MODEL) else { return lines };
    // Prose may quote one of the two instructions, but hardly both.
    let is_quoted = last(&ENTRY_POINT).is_none_or(|(text, entry)| literal_around(text, entry).is_some());
    if is_quoted && let Some(literal) = literal_around(text, model) {
        let key = KEY.find(&text[..literal.start()]).map(|key| key.as_str().to_owned());
        let has_line_ends = literal.as_str().contains(r"\n");
        return literal_contents(lines, key.as_deref(), has_line_ends);
    }
    if !text[model.end()..].starts_with('\\') && !first_quote_is("\\", &lines) {
        return lines;
    }
    // One literal runs over many lines.
    let mut contents = Vec::new();
    for TextLine { number, text } in lines {
        let text = text.trim_end_matches('\r');
        let is_continued = (text.len() - text.trim_end_matches('\\').len()) % 2 == 1;
        push_lines(&mut contents, number, &unescape(&text[..text.len() - usize::from(is_continued)]));
    }
    contents
}

fn literals(text: &str) -> impl Iterator<Item = Match<'_>> {
    LITERAL.find_iter(text).filter(|found| found.as_str().starts_with(['"', '\'']))
}

fn literal_around<'a>(text: &'a str, part: Match) -> Option<Match<'a>> {
    literals(text).find(|literal| literal.range().contains(&part.start()))
}

/// Of a line that has `key`, as a structured log has, only that field counts.
fn literal_contents<'a>(lines: Vec<TextLine<'a>>, key: Option<&str>, has_line_ends: bool) -> Vec<TextLine<'a>> {
    let mut contents: Vec<TextLine> = Vec::new();
    let mut is_unfinished = false;
    for line in lines {
        let mut found: Vec<_> = literals(&line.text).collect();
        if found.first().is_none_or(|first| OPCODE.is_match(&line.text[..first.start()])) {
            if !line.text.trim_start().starts_with("//") {
                contents.push(line);
                is_unfinished = false;
            }
            continue;
        }
        let has_key = |literal: &Match| key.is_some_and(|key| line.text[..literal.start()].ends_with(key));
        if found.iter().any(has_key) {
            found.retain(has_key);
        }
        for literal in found {
            let text = unescape(&line.text[literal.start() + 1..literal.end() - 1]);
            let start = contents.len();
            push_lines(&mut contents, line.number, &text);
            if is_unfinished {
                let rest = contents.remove(start);
                contents[start - 1].text.to_mut().push_str(&rest.text);
            }
            // A formatter splits a long instruction over several literals.
            let goes_on = is_unfinished || (OPCODE.is_match(&text) && !text.ends_with("OpFunctionEnd"));
            is_unfinished = has_line_ends && !text.ends_with('\n') && goes_on;
        }
    }
    contents
}

/// Text with an escape that no language knows stays as it is, for the assembler to object to.
fn unescape(text: &str) -> String {
    let Ok(plain) = unescaper::unescape(text) else { return text.to_owned() };
    // In C, and in Python's bytes, `\xc3\xbc` is the two bytes of one letter.
    let bytes: Option<Vec<u8>> = plain.chars().map(|c| u8::try_from(c).ok()).collect();
    let letters = if text.is_ascii() { bytes.and_then(|bytes| String::from_utf8(bytes).ok()) } else { None };
    without_colours(&letters.unwrap_or(plain)).into_owned()
}

fn push_lines(lines: &mut Vec<TextLine>, number: usize, text: &str) {
    let text = text.strip_suffix('\n').unwrap_or(text);
    lines.extend(text.split('\n').map(|text| TextLine { number, text: text.to_owned().into() }));
}
