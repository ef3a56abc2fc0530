//! Replacing a file in one step.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::process::digest;

/// Starts the name of a file that is not yet in its place.
pub const DRAFT_PREFIX: &str = ".spirv-shrink-";

/// Always the same name, so that a draft left by a killed reduction goes with the next one.
fn draft_path(file: &Path) -> PathBuf {
    let name = digest(file.as_os_str().as_encoded_bytes());
    file.with_file_name(format!("{DRAFT_PREFIX}{}", &name[..12]))
}

fn create_draft(file: &Path) -> io::Result<File> {
    File::create_new(draft_path(file)).or_else(|_| {
        let _ = fs::remove_file(draft_path(file));
        File::create_new(draft_path(file))
    })
}

/// Puts `content` in place in one step. If it is to be `durable`, it has reached the disk when this returns.
pub fn replace(file: &Path, content: &[u8], durable: bool) -> io::Result<()> {
    let write = || {
        let mut draft = create_draft(file)?;
        if let Ok(old) = file.metadata() {
            // Not every file system has permissions.
            let _ = draft.set_permissions(old.permissions());
        }
        draft.write_all(content)?;
        if durable {
            draft.sync_all()?;
        }
        drop(draft);
        fs::rename(draft_path(file), file)
    };
    write().inspect_err(|_| drop(fs::remove_file(draft_path(file))))
}

/// Fails as [`replace`] would, and leaves nothing behind.
pub fn check_replaceable(file: &Path) -> io::Result<()> {
    if file.exists() {
        File::options().append(true).open(file)?;
    }
    create_draft(file)?;
    fs::remove_file(draft_path(file))
}
