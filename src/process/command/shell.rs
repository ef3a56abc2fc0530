//! The shells that users type into, and how each reads a word.

use std::ffi::{OsStr, OsString};

use crate::process::platform;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Posix,
    Cmd,
    /// Windows PowerShell 5, or a later one.
    Power,
}

impl Shell {
    /// The shell that runs a command which is given as one line.
    pub const FOR_LINES: Self = if cfg!(windows) { Self::Cmd } else { Self::Posix };

    /// The shell for which advice is written.
    pub fn of_user() -> Self {
        match platform::parent_program().as_deref() {
            Some("powershell.exe" | "pwsh.exe") => Self::Power,
            Some("bash.exe" | "sh.exe" | "zsh.exe") => Self::Posix,
            _ => Self::FOR_LINES,
        }
    }

    /// Any text as one word of a line that is typed.
    pub fn quote(self, word: &OsStr) -> OsString {
        let is_plain = |others: &str| {
            let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || others.as_bytes().contains(byte);
            !word.is_empty() && word.as_encoded_bytes().iter().all(is_plain)
        };
        let is_option = word.as_encoded_bytes().starts_with(b"-");
        match self {
            // shlex quotes every `=`, though a word that starts with a dash is no assignment.
            Self::Posix if is_option && is_plain("-=_./") => word.to_owned(),
            Self::Posix => {
                let quoted = shlex::bytes::Quoter::new().allow_nul(true).quote(word.as_encoded_bytes());
                platform::os_string(quoted.expect("only a NUL is ever refused").into_owned())
            }
            Self::Cmd if is_plain(if is_option { r"-_./\:+=" } else { r"-_./\:+~" }) => word.to_owned(),
            // Quotes do not keep `%NAME%` from being replaced. A caret does, but only outside them.
            Self::Cmd => word.to_string_lossy().split('%').map(in_double_quotes).collect::<Vec<_>>().join("^%").into(),
            // It splits an option at a dot or a colon.
            Self::Power if is_plain(if is_option { "-_=" } else { r"-_./\:=" }) => word.to_owned(),
            Self::Power => {
                let doubled = |letter| std::iter::repeat_n(letter, 1 + usize::from("'‘’‚‛".contains(letter)));
                format!("'{}'", word.to_string_lossy().chars().flat_map(doubled).collect::<String>()).into()
            }
        }
    }

    pub fn join(self, words: &[OsString]) -> String {
        words.iter().map(|word| self.quote(word).to_string_lossy().into_owned()).collect::<Vec<_>>().join(" ")
    }

    /// The line that starts the first of `words` with the others.
    pub fn command_line(self, words: &[OsString]) -> String {
        let line = self.join(words);
        if self == Self::Power && line.starts_with('\'') { format!("& {line}") } else { line }
    }

    /// What stands between two commands of a line.
    pub fn separator(self) -> &'static str {
        // PowerShell 5 has no `&&`.
        if self == Self::Power { "; " } else { " && " }
    }
}

/// The words of a line for [`Shell::FOR_LINES`], as far as they can be told, and whether its quotes are closed.
pub fn split_line(line: &OsStr) -> (Vec<OsString>, bool) {
    if Shell::FOR_LINES == Shell::Cmd {
        return split_cmd_line(&line.to_string_lossy());
    }
    let mut reader = shlex::bytes::Shlex::new(line.as_encoded_bytes());
    (reader.by_ref().map(platform::os_string).collect(), !reader.had_error)
}

/// The words of a line for `cmd.exe` that has no operator, variable or escape, and so needs no shell.
pub(super) fn plain_cmd_line(line: &OsStr) -> Option<Vec<OsString>> {
    let line = line.to_str().filter(|_| Shell::FOR_LINES == Shell::Cmd)?;
    let (words, is_closed) = split_cmd_line(line);
    let has_syntax = line.contains(['&', '|', '<', '>', '%', '^']) || line.contains(r#""""#) || line.contains(r#"\""#);
    (is_closed && !has_syntax).then_some(words)
}

fn split_cmd_line(line: &str) -> (Vec<OsString>, bool) {
    let mut is_quoted = false;
    let words = line.split(|letter: char| {
        is_quoted ^= letter == '"';
        letter.is_whitespace() && !is_quoted
    });
    (words.filter(|word| !word.is_empty()).map(|word| word.replace('"', "").into()).collect(), !is_quoted)
}

/// As a program on Windows reads its arguments. A quote is doubled, so that `cmd.exe` still sees the rest as quoted.
pub fn in_double_quotes(text: &str) -> String {
    let quoted = |piece: &str| {
        // Backslashes are special only before a quote.
        let backslashes = &piece[piece.trim_end_matches('\\').len()..];
        format!("\"{piece}{backslashes}\"")
    };
    text.split('"').map(quoted).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(shell: Shell, words: &[&str]) -> String {
        shell.command_line(&words.iter().map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn cmd_takes_no_word_for_an_operator_or_a_variable() {
        assert_eq!(
            typed(Shell::Cmd, &[r".\a.exe", "--n=1", "a&b", "%PATH%", r#"say "x""#, r"my dir\", ""]),
            r#".\a.exe --n=1 "a&b" ""^%"PATH"^%"" "say ""x""" "my dir\\" """#
        );
    }

    #[test]
    fn powershell_calls_a_quoted_program_and_expands_nothing() {
        assert_eq!(
            typed(Shell::Power, &[r"my tools\a.exe", "--n=1", "-Oconfig=a.txt", "$x", "it's", "{}"]),
            r"& 'my tools\a.exe' --n=1 '-Oconfig=a.txt' '$x' 'it''s' '{}'"
        );
    }

    #[test]
    fn a_line_for_cmd_keeps_its_backslashes() {
        let (words, is_closed) = split_cmd_line(r#""my tools\a.exe"  --in=b\c.spv"#);
        assert_eq!((words, is_closed), (vec![r"my tools\a.exe".into(), r"--in=b\c.spv".into()], true));
        assert!(!split_cmd_line(r#"a "b"#).1);
    }
}
