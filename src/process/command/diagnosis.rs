//! Why a command does not start, where the system's own error would mislead.

use std::path::Path;

use super::{UserCommand, is_bare, shell_line};
use crate::process::sandbox::folder::UserFolder;
use crate::process::{ending::Ending, platform};

/// Names the cause and the cure, if the command's program has a visible flaw.
///
/// `ending` is that of a run that went wrong, or `None` if the system refused to start one.
pub fn why_it_cannot_start(command: &UserCommand, folder: &UserFolder, ending: Option<Ending>) -> Option<String> {
    let words = command.words();
    let name = Path::new(words.first()?);
    let shown = shell_line(&words[..1]);
    let file = match which::which(name) {
        Ok(on_path) if is_bare(name) => on_path,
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
    }
    platform::flaw_in_command(command, folder, &file, ending)
}
