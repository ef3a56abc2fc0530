//! The user's command: what its words name, and where the paths of a run go.

pub mod diagnosis;
pub mod marks;

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path};

use bstr::ByteSlice;

use self::marks::{INPUT_MARK, OUTPUT_MARK, WordPart, file_mark, word_parts};
use super::platform;
use super::sandbox::folder::UserFolder;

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

    /// This command for runs with `count` files beyond the first. Those that no mark names follow the last `{}`.
    pub fn with_further_files(&self, count: usize) -> Self {
        let names = |file| {
            let holds_mark =
                |word: &OsString| word_parts(word.as_encoded_bytes(), 1 + count).contains(&WordPart::File(file));
            self.marked_words().iter().any(holds_mark)
        };
        let missing = (1..=count).filter(|&file| !names(file)).map(file_mark);
        match self {
            Self::Words(words) => {
                let place = words.iter().rposition(|word| contains(word, INPUT_MARK)).map_or(words.len(), |it| it + 1);
                let mut words = words.clone();
                words.splice(place..place, missing.map(OsString::from));
                Self::Words(words)
            }
            Self::ShellLine(line) => {
                let (head, tail) = line.as_encoded_bytes().split_at(end_of_input_mark(line.as_encoded_bytes()));
                let marks: String = missing.map(|mark| format!(" {mark}")).collect();
                Self::ShellLine(platform::os_string([head, marks.as_bytes(), tail].concat()))
            }
        }
    }

    pub fn writes_output(&self) -> bool {
        self.marked_words().iter().any(|word| contains(word, OUTPUT_MARK))
    }

    /// The words in which marks count.
    fn marked_words(&self) -> &[OsString] {
        match self {
            Self::Words(words) => &words[1..],
            Self::ShellLine(line) => std::slice::from_ref(line),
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
    pub(super) fn with_paths(&self, inputs: &[&Path], output: &Path) -> Vec<OsString> {
        match self {
            Self::Words(words) => {
                let args = words[1..].iter().map(|word| fill(word, inputs, output, OsStr::to_owned));
                [words[0].clone()].into_iter().chain(args).collect()
            }
            Self::ShellLine(line) => vec![platform::SHELL.into(), "-c".into(), fill(line, inputs, output, quote)],
        }
    }

    /// The line to type into a shell for a run on these paths.
    pub fn typed_for(&self, inputs: &[&Path], output: &Path) -> String {
        match self {
            Self::Words(_) => shell_line(&self.with_paths(inputs, output)),
            Self::ShellLine(line) => fill(line, inputs, output, quote).to_string_lossy().into_owned(),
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

/// Where the last `{}` of a shell line ends, with the quotes that stand right around it.
fn end_of_input_mark(line: &[u8]) -> usize {
    let Some(start) = line.rfind(INPUT_MARK) else { return line.len() };
    let end = start + INPUT_MARK.len();
    match (line[..start].last(), line.get(end)) {
        (Some(b'"'), Some(b'"')) | (Some(b'\''), Some(b'\'')) => end + 1,
        _ => end,
    }
}

/// Puts paths, as `spell` writes them, in the place of the marks. A mark within a path stays as it is.
fn fill(word: &OsStr, inputs: &[&Path], output: &Path, spell: fn(&OsStr) -> OsString) -> OsString {
    let mut filled = Vec::new();
    for part in word_parts(word.as_encoded_bytes(), inputs.len()) {
        match part {
            WordPart::Text(text) => filled.extend(text),
            WordPart::File(file) => match inputs.get(file) {
                Some(path) => filled.extend(spell(path.as_os_str()).as_encoded_bytes()),
                None => filled.extend(file_mark(file).as_bytes()),
            },
            WordPart::Output => filled.extend(spell(output.as_os_str()).as_encoded_bytes()),
        }
    }
    platform::os_string(filled)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(command: &UserCommand, inputs: &[&str]) -> String {
        let inputs: Vec<&Path> = inputs.iter().map(Path::new).collect();
        command.with_further_files(inputs.len() - 1).typed_for(&inputs, Path::new("o"))
    }

    fn words(text: &str) -> UserCommand {
        UserCommand::Words(text.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn further_files_follow_the_first_unless_a_mark_names_them() {
        assert_eq!(typed(&words("link {} -o {out}"), &["a", "b", "c"]), "link a b c -o o");
        assert_eq!(typed(&words("link --lib={2} {} -o {out}"), &["a", "b", "c"]), "link --lib=b a c -o o");
        let line = UserCommand::ShellLine(r#"val {} && link "{}" | wc"#.into());
        assert_eq!(typed(&line, &["a", "b c"]), r#"val a && link "a" 'b c' | wc"#);
    }

    #[test]
    fn braces_that_name_no_file_stay() {
        let line = UserCommand::ShellLine("grep -E 'x{3}' ${2} {}".into());
        assert_eq!(typed(&line, &["{out}"]), "grep -E 'x{3}' ${2} '{out}'");
        assert_eq!(typed(&line, &["a", "b"]), "grep -E 'x{3}' ${2} a b");
    }
}
