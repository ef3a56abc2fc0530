//! Starting a program or script as a shell would, and why that may fail.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;
use rustix::io::Errno;

use super::files::is_program;
use crate::process::command::{UserCommand, shell_line};
use crate::process::{ending::Ending, sandbox::folder::UserFolder, text::text_head};

/// The words that run the line after them.
pub const RUN_LINE: &[&str] = &["/bin/sh", "-c"];
pub const FAILURES_TO_START: &[i32] = &[126, 127];

/// The files that a user may mean by `name`.
pub fn program_spellings(name: &Path) -> Vec<PathBuf> {
    vec![name.to_owned()]
}

/// The words that must stand before a script. Here the kernel finds them itself.
pub fn interpreter_of(_script: &Path) -> Vec<OsString> {
    Vec::new()
}

pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

/// The words that run `script` all the same, after the system has refused it with `error`.
pub fn words_after_refusal(script: &Path, error: &io::Error) -> Option<Vec<OsString>> {
    let head = text_head(script)?;
    if Errno::from_io_error(error) == Some(Errno::NOEXEC) {
        // Text without a `#!` line is a shell script.
        return Some(vec![RUN_LINE[0].into(), script.into()]);
    }
    if error.kind() != ErrorKind::PermissionDenied {
        return None;
    }
    // It lacks the run bit. As for the kernel, all that follows the interpreter's name is one argument.
    let line = head.strip_prefix(b"#!")?.lines().next()?.trim_ascii();
    let words = line.splitn(2, u8::is_ascii_whitespace).map(|word| OsString::from_vec(word.trim_ascii().to_vec()));
    Some(words.chain([script.into()]).collect())
}

/// The cause and the cure, if `file`, which is the program of `command`, has a visible flaw.
pub fn flaw_in_command(
    command: &UserCommand,
    folder: &UserFolder,
    file: &Path,
    ending: Option<Ending>,
) -> Option<String> {
    let words = command.words();
    let (name, shown) = (Path::new(&words[0]), shell_line(&words[..1]));
    if ending.is_none_or(Ending::is_failure_to_start) {
        let names_its_interpreter = text_head(file).is_some_and(|head| head.starts_with(b"#!"));
        let needs_run_bit = !names_its_interpreter || matches!(command, UserCommand::ShellLine(_));
        if needs_run_bit && !is_program(file) {
            return Some(format!("{shown} is not executable; give it the run bit with: chmod +x {shown}"));
        }
    }
    let is_shell = name.file_name().is_some_and(|name| name == "sh" || name == "bash");
    match words.get(1) {
        Some(script) if is_shell => flaw_in_script(&folder.locate(Path::new(script)), &shell_line(&words[1..2])),
        _ => flaw_in_script(file, &shown),
    }
}

fn flaw_in_script(file: &Path, shown: &str) -> Option<String> {
    let head = text_head(file)?;
    let head = String::from_utf8_lossy(&head);
    let first_line = head.split('\n').next()?;
    if first_line.ends_with('\r') {
        return Some(format!("{shown} has CRLF line ends; convert them with: dos2unix {shown}"));
    }
    if first_line.starts_with('\u{feff}') {
        return Some(format!("{shown} starts with a byte order mark; save it as UTF-8 without one"));
    }
    let interpreter = PathBuf::from(first_line.strip_prefix("#!")?.split_whitespace().next()?);
    (!interpreter.exists())
        .then(|| format!("the interpreter of {shown}, {}, was not found; mend its #! line", interpreter.display()))
}
