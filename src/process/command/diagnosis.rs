//! Why a command does not start, where the system's own error would mislead.

use std::path::{Path, PathBuf};

use super::{UserCommand, shell_line};
use crate::process::sandbox::folder::UserFolder;
use crate::process::{ending::Ending, platform, text::text_head};

/// Names the cause and the cure, if the command's program has a visible flaw.
///
/// `ending` is that of a run that went wrong, or `None` if the system refused to start one.
pub fn why_it_cannot_start(command: &UserCommand, folder: &UserFolder, ending: Option<Ending>) -> Option<String> {
    let words = command.words();
    let name = Path::new(words.first()?);
    let shown = shell_line(&words[..1]);
    let file = match which::which(name) {
        Ok(on_path) if name.parent() == Some(Path::new("")) => on_path,
        _ => folder.locate(name),
    };
    if ending.is_none_or(Ending::is_failure_to_start) {
        let Ok(metadata) = file.metadata() else {
            // The first word of a shell line may be a keyword or an assignment; the shell names what it missed.
            let is_plain = matches!(command, UserCommand::Words(_)) || words.len() == 2;
            return is_plain
                .then(|| format!("{shown} was not found, here or on PATH; check its name, or give its path"));
        };
        if metadata.is_dir() {
            return Some(format!("{shown} is a folder; name the script in it"));
        }
        let names_its_interpreter = text_head(&file).is_some_and(|head| head.starts_with(b"#!"));
        let needs_run_bit = !names_its_interpreter || matches!(command, UserCommand::ShellLine(_));
        if needs_run_bit && !platform::is_executable(&metadata) {
            return Some(format!("{shown} is not executable; give it the run bit with: chmod +x {shown}"));
        }
    }
    let is_shell = name.file_name().is_some_and(|name| name == "sh" || name == "bash");
    match words.get(1) {
        Some(script) if is_shell => flaw_in_script(&folder.locate(Path::new(script)), &shell_line(&words[1..2])),
        _ => flaw_in_script(&file, &shown),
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
