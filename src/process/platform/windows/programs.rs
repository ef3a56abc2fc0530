//! Starting a program or script as `cmd.exe` would, and why that may fail.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use super::files::{PROGRAM_EXTENSIONS, extension};
use crate::process::command::{UserCommand, is_bare, shell_line};
use crate::process::{ending::Ending, sandbox::folder::UserFolder, text::text_head};
use crate::threads::lock;

/// The words that run the line after them: with no start-up script, with `!` as text, and with the line's quotes kept.
pub const RUN_LINE: &[&str] = &["cmd.exe", "/d", "/v:off", "/s", "/c"];

/// The files that a user may mean by `name`, with the backslashes that `cmd.exe` needs.
pub fn program_spellings(name: &Path) -> Vec<PathBuf> {
    let name: PathBuf = name.components().collect();
    let extensions = if name.extension().is_none() { &PROGRAM_EXTENSIONS[..] } else { &[] };
    extensions.iter().map(|extension| name.with_extension(extension)).chain([name.clone()]).collect()
}

/// The words that must stand before a script: by its extension, or else by its `#!` line.
pub fn interpreter_of(script: &Path) -> Vec<OsString> {
    let words = match extension(script).as_str() {
        "ps1" => {
            let shell = first_installed(&["pwsh"]).unwrap_or("powershell");
            vec![shell, "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File"]
        }
        "py" => vec![first_installed(&["python", "py", "python3"]).unwrap_or("python")],
        "com" | "exe" | "bat" | "cmd" => Vec::new(),
        _ if is_bare(script) => Vec::new(),
        _ => return Vec::from_iter(named_interpreter(script).map(OsString::from)),
    };
    words.into_iter().map(OsString::from).collect()
}

/// A program in `WindowsApps` may only be an offer to install it from the Store, so any other comes first.
fn first_installed<'a>(names: &[&'a str]) -> Option<&'a str> {
    let found = names.iter().filter_map(|name| Some((*name, which::which(name).ok()?)));
    found.min_by_key(|(_, path)| path.iter().any(|part| part == "WindowsApps")).map(|(name, _)| name)
}

pub fn command(words: &[OsString]) -> Command {
    if let Some((line, start)) = words.split_last()
        && start == RUN_LINE
    {
        let mut shell = Command::new(&start[0]);
        // `cmd.exe` does not read its arguments as other programs do: it drops the outer quotes, and runs the rest.
        shell.args(&start[1..]).raw_arg(format!("\"{}\"", line.display()));
        return shell;
    }
    let program = on_path(&words[0]);
    let words = [&interpreter_of(program.as_ref())[..], &[program], &words[1..]].concat();
    let mut command = Command::new(on_path(&words[0]));
    command.args(&words[1..]);
    command
}

/// The file that `cmd.exe` would start for a bare name. The standard library looks only for an `.exe`, and takes one in
/// the system's folders before any on PATH.
fn on_path(name: &OsString) -> OsString {
    static FOUND: Mutex<BTreeMap<OsString, OsString>> = Mutex::new(BTreeMap::new());
    if !is_bare(name.as_ref()) {
        return name.clone();
    }
    let search = || which::which(name).map_or_else(|_| name.clone(), OsString::from);
    lock(&FOUND).entry(name.clone()).or_insert_with(search).clone()
}

/// No refusal has a way around it here, since [`command`] has found the script's interpreter.
pub fn words_after_refusal(_program: &Path, _error: &io::Error) -> Option<Vec<OsString>> {
    None
}

/// The bare name of the program in a script's `#!` line. Git for Windows and MSYS2 bring the usual ones.
fn named_interpreter(script: &Path) -> Option<String> {
    let head = String::from_utf8_lossy(&text_head(script)?).into_owned();
    let words = head.trim_start_matches('\u{feff}').lines().next()?.strip_prefix("#!")?.split_whitespace();
    let mut names = words.filter_map(|word| word.rsplit('/').next());
    names.find(|name| *name != "env" && !name.starts_with('-')).map(str::to_owned)
}

/// The cause and the cure, if `file`, which is the program of `command`, has a visible flaw.
pub fn flaw_in_command(command: &UserCommand, _: &UserFolder, file: &Path, ending: Option<Ending>) -> Option<String> {
    const OTHER_KINDS: &str = "write the script as a .cmd, .ps1 or .py file";
    let shown = shell_line(&command.words()[..1]);
    match ending {
        Some(ending @ Ending::Exited(code @ ..0)) if ending.is_failure_to_start() => {
            return Some(format!(
                "{shown}, or a program that it starts, lacks a DLL or found a wrong one ({code:#010X}); put the DLL's \
                 folder on PATH"
            ));
        }
        Some(_) => return None,
        None => {}
    }
    match interpreter_of(file).first().map(|name| name.to_string_lossy()) {
        Some(name) if which::which(&*name).is_err() => {
            Some(format!("{shown} needs {name}, which is not on PATH; install it, or {OTHER_KINDS}"))
        }
        None if !PROGRAM_EXTENSIONS.contains(&extension(file).as_str()) => {
            Some(format!("{shown} is no program for Windows; name the program that runs it first, or {OTHER_KINDS}"))
        }
        _ => None,
    }
}
