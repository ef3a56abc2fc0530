//! The pieces of POSIX shell from which the checks build their tests for `repro.sh`.

use super::message::{Line, line_kind};
use super::symptom::Audience;
use crate::pattern::pattern;
use crate::process::{self, COLOUR_CODE, platform};

/// Any text as one word.
pub fn word(text: impl AsRef<[u8]>) -> Vec<u8> {
    process::quote(&platform::os_string(text.as_ref().to_vec())).into_encoded_bytes()
}

pub(super) fn exits_with(status: i32) -> Vec<u8> {
    format!(r#"[ "$rc" -eq {status} ]"#).into_bytes()
}

/// Writes the log without its colour codes to `$log.txt`, which the tests of messages read.
pub(super) fn strip_colours() -> Vec<u8> {
    let script = format!("s,{COLOUR_CODE},,g").replace('\\', r"\\").replace('\x1b', r"\033").replace('\x07', r"\007");
    // `sed` works line by line, so it needs no word about line ends.
    format!(r#"LC_ALL=C sed -E "$(printf '{}')" "$log" >"$log.txt""#, script.replace('\n', "")).into_bytes()
}

pub(super) fn prints_lines(lines: &[Line], audience: &dyn Audience) -> Vec<Vec<u8>> {
    lines.iter().map(|line| grep(&audience.learnt_pattern(line), "$log.txt")).collect()
}

/// No line is one that `line_kind::is_error` takes for an error.
pub(super) fn prints_no_error() -> Vec<u8> {
    let (errors, asides) = (word(line_kind::ERROR), word(line_kind::ASIDE));
    [b"! LC_ALL=C grep -aEi -e ", &errors[..], br#" "$log.txt" | LC_ALL=C grep -aEqv -e "#, &asides[..]].concat()
}

pub(super) fn prints_nothing() -> Vec<u8> {
    br#"! LC_ALL=C grep -aq '[^[:space:]]' "$log.txt""#.to_vec()
}

/// The log, with any colour codes still in it, matches a pattern for `grep -E`.
pub(super) fn prints_as_is(pattern: &str) -> Vec<u8> {
    grep(pattern, "$log")
}

/// `grep -E` reads a plain pattern as `--grep` does. Classes such as `\d`, flags and line breaks need Perl.
pub(super) fn prints_match(pattern: &str) -> Vec<u8> {
    pattern!(BEYOND_GREP, r"\\[^.()\[{*+?|^$\\]|\(\?|[*+?}]\?|\[[^\]]*\\|[^ -~]");
    if !BEYOND_GREP.is_match(pattern) {
        return prints_as_is(pattern);
    }
    [b"perl -0777 -e 'exit(<STDIN> !~ /$ARGV[0]/m)' -- ", &word(pattern)[..], br#" <"$log""#].concat()
}

fn grep(pattern: &str, file: &str) -> Vec<u8> {
    [b"LC_ALL=C grep -aEq -e ", &word(pattern)[..], format!(r#" "{file}""#).as_bytes()].concat()
}
