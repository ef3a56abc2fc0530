//! Checking what a run has printed. `cmd.exe` has no regular expressions, so PowerShell does it with `message.ps1`.
//!
//! A policy may forbid that script. The batch file then looks for the fixed words of each pattern.

use regex_syntax::hir::HirKind;

use crate::failure::message::line_kind::{ASIDE, ERROR};
use crate::process::{COLOUR_CODE, Shell};

pub const SCRIPT_NAME: &str = "message.ps1";
/// By its full path, since Git for Windows brings another `find`.
pub const FIND: &str = r#""%SystemRoot%\System32\find.exe""#;
/// The script's answers. PowerShell itself exits with 0 or 1.
const HOLDS: i32 = 10;
const FAILS: i32 = 11;

/// One thing that the log of a run must show.
pub enum Expected {
    /// Without its colour codes, one line matches this pattern of ours.
    Line(String),
    /// The whole log, as it is, matches this pattern of the user's.
    Match(String),
    NoError,
    Nothing,
}

/// The content of `message.ps1`, as it grows.
#[derive(Default)]
pub struct MessageScript {
    tests: String,
}

impl MessageScript {
    /// Adds the tests of the run `label`. Gives the lines with which the batch file leaves `:try` unless they hold.
    pub fn check(&mut self, label: &str, expected: &[Expected]) -> String {
        let conditions: Vec<String> = expected.iter().map(Expected::condition).collect();
        self.tests +=
            &format!("if ($args[0] -eq '{label}' -and\n  {}) {{ exit {HOLDS} }}\n", conditions.join(" -and\n  "));
        let searches: String = expected.iter().map(Expected::searches).collect();
        format!(
            r#"powershell -NoProfile -NonInteractive -ExecutionPolicy Bypass -File "%dir%{SCRIPT_NAME}" {label} <nul >nul 2>&1
if "%errorlevel%"=="{FAILS}" exit /b 1
if "%errorlevel%"=="{HOLDS}" goto {label}.ok
set "how= Only the fixed words of its message were checked, since PowerShell did not run {SCRIPT_NAME}."
{searches}:{label}.ok"#
        )
    }

    /// `None` if no run has a test.
    pub fn text(&self) -> Option<String> {
        let colour = quote(&COLOUR_CODE.replace('\x1b', r"\e").replace('\x07', r"\a").replace('\n', r"\n"));
        // Without a byte order mark, PowerShell 5 reads a script in the system's code page.
        let text = format!(
            "\u{feff}# For repro.cmd: exits with {HOLDS} if the log is as it should be, with {FAILS} if not.
$ErrorActionPreference = 'Stop'
$raw = @(Get-Content ../log -Encoding UTF8)
$log = @($raw -creplace {colour})
{}exit {FAILS}
",
            self.tests
        );
        (!self.tests.is_empty()).then(|| text.replace('\n', "\r\n"))
    }
}

impl Expected {
    /// With an array on its left, `-match` gives the lines that match.
    fn condition(&self) -> String {
        match self {
            Self::Line(pattern) => format!("($log -cmatch {}).Count", quote(pattern)),
            Self::Match(pattern) => format!("($raw -join \"`n\") -cmatch {}", quote(&format!("(?m){pattern}"))),
            Self::NoError => format!("!($log -match {} -cnotmatch {}).Count", quote(ERROR), quote(ASIDE)),
            Self::Nothing => r"!($log -match '\S').Count".to_owned(),
        }
    }

    /// The lines of a batch file that look for the fixed words.
    fn searches(&self) -> String {
        let (Self::Line(pattern) | Self::Match(pattern)) = self else { return String::new() };
        let (mut lines, mut source) = (String::new(), r"..\log".to_owned());
        for (index, words) in fixed_words(pattern).iter().enumerate() {
            let found = format!(r"..\log.{}", index % 2);
            lines += &format!("{FIND} \"{words}\" <{source} >{found}\nif not \"%errorlevel%\"==\"0\" exit /b 1\n");
            // The words of a user's pattern may stand on several lines.
            if matches!(self, Self::Line(_)) {
                source = found;
            }
        }
        lines
    }
}

/// A pattern as a string of PowerShell, in the dialect of .NET.
fn quote(pattern: &str) -> String {
    const SPELLINGS: [(&str, &str); 9] = [
        ("(?P<", "(?<"),
        ("[:space:]", r"\s"),
        ("[:blank:]", r" \t"),
        ("[:digit:]", "0-9"),
        ("[:xdigit:]", "0-9A-Fa-f"),
        ("[:lower:]", "a-z"),
        ("[:upper:]", "A-Z"),
        ("[:alpha:]", "A-Za-z"),
        ("[:alnum:]", "0-9A-Za-z"),
    ];
    let pattern = SPELLINGS.iter().fold(pattern.to_owned(), |pattern, (ours, theirs)| pattern.replace(ours, theirs));
    // As a group it is never a plain word, which would go without quotes.
    Shell::Power.join(&[format!("(?:{})", pattern.replace('\n', r"\n")).into()])
}

/// The stretches of text that every match of `pattern` holds, without the letters that `cmd.exe` or `find` may misread.
fn fixed_words(pattern: &str) -> Vec<String> {
    let Ok(parsed) = regex_syntax::parse(pattern) else { return Vec::new() };
    let parts = match parsed.kind() {
        HirKind::Concat(parts) => &parts[..],
        _ => std::slice::from_ref(&parsed),
    };
    let is_unsafe = |byte: &u8| !(b' '..=b'~').contains(byte) || br#""%^!\/&|<>"#.contains(byte);
    let mut words = Vec::new();
    for part in parts {
        if let HirKind::Literal(text) = part.kind() {
            words.extend(text.0.split(is_unsafe).map(|piece| String::from_utf8_lossy(piece.trim_ascii()).into_owned()));
        }
    }
    words.retain(|word| word.contains(char::is_alphanumeric));
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fixed_words_are_those_that_every_match_holds() {
        assert_eq!(fixed_words(r#"error: id %[0-9]+ \(a "b" & 50%\)[[:space:]]*$"#), ["error: id", "(a", "b", "50"]);
        assert_eq!(fixed_words("one|two"), [""; 0]);
    }
}
