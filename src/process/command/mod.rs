//! The user's command: what its words name, and where the paths of a run go.

pub mod diagnosis;
pub mod marks;
pub mod shell;

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path};

use bstr::ByteSlice;

use self::marks::{INPUT_MARK, OUTPUT_MARK, WordPart, file_mark, word_parts};
use self::shell::{Shell, plain_cmd_line, split_line};
use super::platform;
use super::sandbox::folder::UserFolder;

/// Either way, `{}` stands somewhere in the command: it is added at the end if the user gave none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UserCommand {
    /// A program and its arguments. A relative program with a folder in it is relative to the working folder.
    Words(Vec<OsString>),
    /// A line for `sh`, or on Windows for `cmd.exe`. Paths go in quoted.
    ShellLine(OsString),
}

impl UserCommand {
    /// Works out what `program` names for a run in `folder`.
    pub fn resolve(program: &OsStr, args: &[OsString], folder: &UserFolder) -> Self {
        let args = &with_braces_restored(args)[..];
        let found = find_program(Path::new(program), folder);
        if found.is_none() && args.is_empty() {
            // `cmd.exe` would take the slash of `old/tool` for an option, and knows no `#!` line.
            if let Some([program, args @ ..]) = plain_cmd_line(program).as_deref()
                && !is_on_path(Path::new(program))
                && find_program(Path::new(program), folder).is_some()
            {
                return Self::resolve(program, args, folder);
            }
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
            Self::ShellLine(line) => split_line(line).0,
        }
    }

    /// The program and arguments of a run on these paths.
    pub(super) fn with_paths(&self, inputs: &[&Path], output: &Path) -> Vec<OsString> {
        match self {
            Self::Words(words) => {
                let args = words[1..].iter().map(|word| fill(word, inputs, output, OsStr::to_owned));
                [words[0].clone()].into_iter().chain(args).collect()
            }
            Self::ShellLine(line) => {
                let line = fill(line, inputs, output, |path| Shell::FOR_LINES.quote(path));
                platform::RUN_LINE.iter().map(OsString::from).chain([line]).collect()
            }
        }
    }

    /// The line to type into the user's shell for a run on these paths.
    pub fn typed_for(&self, inputs: &[&Path], output: &Path) -> String {
        let (shell, words) = (Shell::of_user(), self.with_paths(inputs, output));
        match (self, words.last()) {
            (Self::ShellLine(_), Some(line)) if shell == Shell::FOR_LINES => line.to_string_lossy().into_owned(),
            _ => shell.command_line(&[platform::interpreter_of(words[0].as_ref()), words].concat()),
        }
    }
}

/// The words, quoted for this system's own shell where they need it. The text is fit to be stored.
pub fn shell_line(words: &[OsString]) -> String {
    Shell::FOR_LINES.join(words)
}

/// As in a shell, a bare name is looked for on PATH; failing that, it may be a file of the folder.
fn find_program(name: &Path, folder: &UserFolder) -> Option<OsString> {
    if is_on_path(name) {
        return Some(name.into());
    }
    let name = &platform::program_spellings(name).into_iter().find(|name| folder.locate(name).exists())?;
    let spelling = match name.components().next()? {
        Component::ParentDir => folder.locate(name),
        _ if is_bare(name) => Path::new(".").join(name),
        // Left relative, it names the sandbox's copy, so a script that works beside itself stays private.
        _ => name.to_owned(),
    };
    Some(spelling.into())
}

/// Whether a name has no folder in it, and so is looked for on PATH.
pub fn is_bare(name: &Path) -> bool {
    name.parent() == Some(Path::new(""))
}

fn is_on_path(name: &Path) -> bool {
    is_bare(name) && which::which(name).is_ok()
}

/// PowerShell takes a bare `{}` for a block of code, and passes it on as if the program were another PowerShell.
fn with_braces_restored(args: &[OsString]) -> Vec<OsString> {
    let mut args = args.to_vec();
    if let [.., input_format, _, output_format, _] = &args[..]
        && (input_format == "-inputFormat" && output_format == "-outputFormat")
        && let Some(place) = args[..args.len() - 4].iter().position(|word| word == "-encodedCommand")
    {
        // The block's text follows, as UTF-16 in base 64. PowerShell 5 leaves it out if it is empty.
        let (mark, length) = match args[place + 1].to_str() {
            Some("bwB1AHQA") => (OUTPUT_MARK, 2),
            Some("") => (INPUT_MARK, 2),
            _ => (INPUT_MARK, 1),
        };
        args.truncate(args.len() - 4);
        args.splice(place..args.len().min(place + length), [mark.into()]);
    }
    args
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

/// One word for a POSIX shell.
pub fn quote(word: &OsStr) -> OsString {
    Shell::Posix.quote(word)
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
        let second = Shell::FOR_LINES.join(&["b c".into()]);
        assert_eq!(typed(&line, &["a", "b c"]), format!(r#"val a && link "a" {second} | wc"#));
    }

    #[test]
    fn braces_that_powershell_has_taken_for_code_are_marks_again() {
        for (passed, typed) in [
            ("-encodedCommand  -v", "{} -v"),
            ("-encodedCommand -v", "{} -v"),
            ("-o -encodedCommand bwB1AHQA", "-o {out}"),
        ] {
            let passed = words(&format!("{passed} -inputFormat xml -outputFormat text")).words();
            assert_eq!(with_braces_restored(&passed), words(typed).words());
        }
    }

    #[test]
    fn braces_that_name_no_file_stay() {
        let line = UserCommand::ShellLine("grep -E 'x{3}' ${2} {}".into());
        assert_eq!(typed(&line, &["{out}"]), format!("grep -E 'x{{3}}' ${{2}} {}", shell_line(&["{out}".into()])));
        assert_eq!(typed(&line, &["a", "b"]), "grep -E 'x{3}' ${2} a b");
    }
}
