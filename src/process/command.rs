//! The user's command: what its words name, and where the paths of a run go.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path};
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::folder::UserFolder;
use super::platform;

/// Stands for the candidate's path.
pub const INPUT_MARK: &str = "{}";
/// Stands for a fresh path that the command may write to.
pub const OUTPUT_MARK: &str = "{out}";

/// Either way, `{}` stands somewhere in the command: it is added at the end if the user gave none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UserCommand {
    /// A program and its arguments. A relative program with a folder in it is relative to the working folder.
    Words(Vec<OsString>),
    /// A line for `sh -c`. Paths go in quoted.
    ShellLine(OsString),
}

impl UserCommand {
    /// Works out what `program` names for a run in `folder`.
    pub fn resolve(program: &OsStr, args: &[OsString], folder: &UserFolder) -> Self {
        let found = find_program(Path::new(program), folder);
        if found.is_none() && args.is_empty() {
            let mut line = platform::os_string(program.as_encoded_bytes().trim_ascii_end().to_vec());
            if !contains(&line, INPUT_MARK) {
                line.push(format!(" {INPUT_MARK}"));
            }
            return Self::ShellLine(line);
        }
        let mut words = vec![found.unwrap_or_else(|| program.to_owned())];
        words.extend_from_slice(args);
        if !args.iter().any(|arg| contains(arg, INPUT_MARK)) {
            words.push(INPUT_MARK.into());
        }
        Self::Words(words)
    }

    pub fn writes_output(&self) -> bool {
        match self {
            Self::Words(words) => words[1..].iter().any(|word| contains(word, OUTPUT_MARK)),
            Self::ShellLine(line) => contains(line, OUTPUT_MARK),
        }
    }

    /// The words as far as they can be told without a shell, with the marks still in them.
    pub fn words(&self) -> Vec<OsString> {
        match self {
            Self::Words(words) => words.clone(),
            Self::ShellLine(line) => {
                shlex::bytes::Shlex::new(line.as_encoded_bytes()).map(platform::os_string).collect()
            }
        }
    }

    /// The program and arguments of a run on these paths.
    pub fn with_paths(&self, input: &Path, output: &Path) -> (OsString, Vec<OsString>) {
        match self {
            Self::Words(words) => {
                let args = words[1..].iter().map(|word| fill(word, input.as_os_str(), output.as_os_str()));
                (words[0].clone(), args.collect())
            }
            Self::ShellLine(line) => {
                let line = fill(line, &quote(input.as_os_str()), &quote(output.as_os_str()));
                (platform::SHELL.into(), vec!["-c".into(), line])
            }
        }
    }

    /// The line to type into a shell for a run on these paths.
    pub fn typed(&self, input: &Path, output: &Path) -> String {
        let (program, mut args) = self.with_paths(input, output);
        match self {
            Self::Words(_) => {
                args.insert(0, program);
                shell_line(&args)
            }
            Self::ShellLine(_) => args[1].to_string_lossy().into_owned(),
        }
    }
}

/// The words, quoted for a shell where they need it.
pub fn shell_line(words: &[OsString]) -> String {
    words.iter().map(|word| quote(word).to_string_lossy().into_owned()).collect::<Vec<_>>().join(" ")
}

/// As in a shell, a bare name is looked for on PATH; failing that, it may be a file of the folder.
fn find_program(name: &Path, folder: &UserFolder) -> Option<OsString> {
    let is_bare = name.parent() == Some(Path::new(""));
    if is_bare && which::which(name).is_ok() {
        return Some(name.into());
    }
    let real = folder.locate(name);
    let spelling = match name.components().next()? {
        Component::ParentDir => real.clone(),
        _ if is_bare => Path::new(".").join(name),
        // Left relative, it names the sandbox's copy, so a script that works beside itself stays private.
        _ => name.to_owned(),
    };
    real.exists().then(|| spelling.into())
}

fn contains(word: &OsStr, mark: &str) -> bool {
    word.to_string_lossy().contains(mark)
}

/// One sweep, so that a mark within a path stays as it is.
fn fill(word: &OsStr, input: &OsStr, output: &OsStr) -> OsString {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{(out)?\}").expect("a valid pattern"));
    let path = |mark: &Captures| if mark.get(1).is_some() { output } else { input }.as_encoded_bytes();
    platform::os_string(MARKS.replace_all(word.as_encoded_bytes(), path).into_owned())
}

/// One word for a shell.
pub fn quote(word: &OsStr) -> OsString {
    // shlex quotes every `=`, though a word that starts with a dash is no assignment.
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-=_./".contains(byte);
    if word.as_encoded_bytes().starts_with(b"-") && word.as_encoded_bytes().iter().all(is_plain) {
        return word.to_owned();
    }
    let quoted = shlex::bytes::Quoter::new().allow_nul(true).quote(word.as_encoded_bytes());
    platform::os_string(quoted.expect("only a NUL is ever refused").into_owned())
}
