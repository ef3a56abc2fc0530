//! The pieces of POSIX shell from which the checks build their tests for `repro.sh`.

use super::line::Line;
use super::symptom::Audience;
use crate::pattern::pattern;
use crate::process::{self, platform};

/// Any text as one word.
pub fn word(text: impl AsRef<[u8]>) -> Vec<u8> {
    process::quote(&platform::os_string(text.as_ref().to_vec())).into_encoded_bytes()
}

pub(super) fn exits_with(status: i32) -> Vec<u8> {
    format!(r#"[ "$rc" -eq {status} ]"#).into_bytes()
}

pub(super) fn prints_lines(lines: &[Line], audience: &dyn Audience) -> Vec<Vec<u8>> {
    lines.iter().map(|line| grep(&audience.learnt_pattern(line))).collect()
}

/// `grep -E` reads a plain pattern as `--grep` does. Classes such as `\d`, flags and line breaks need Perl.
pub(super) fn prints_match(pattern: &str) -> Vec<u8> {
    pattern!(BEYOND_GREP, r"\\[^.()\[{*+?|^$\\]|\(\?|[*+?}]\?|\[[^\]]*\\|[^ -~]");
    if !BEYOND_GREP.is_match(pattern) {
        return grep(pattern);
    }
    [b"perl -0777 -e 'exit(<STDIN> !~ /$ARGV[0]/m)' -- ", &word(pattern)[..], br#" <"$log""#].concat()
}

fn grep(pattern: &str) -> Vec<u8> {
    [b"LC_ALL=C grep -aEq -e ", &word(pattern)[..], br#" "$log""#].concat()
}
