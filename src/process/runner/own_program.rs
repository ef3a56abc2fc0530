//! Starting this very program again, even after an upgrade has removed its file.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};

use crate::process::platform;

/// The path that this program had when it was first asked for.
///
/// As the program of a command, it starts this very program for as long as the system allows: the executor sees to that.
pub fn own_program() -> Result<&'static Path> {
    static PATH: OnceLock<Option<PathBuf>> = OnceLock::new();
    let path = PATH.get_or_init(|| std::env::current_exe().ok());
    path.as_deref().context("cannot find our own executable, which starts each run")
}

/// The path by which this process, or a runner of its own, starts this program now.
pub fn on_this_machine() -> Result<&'static Path> {
    // The usual path is better while it holds, since it gives the process its usual name.
    if let Some(image) = platform::running_image()
        && !same_file::is_same_file(own_program()?, image).unwrap_or(false)
    {
        return Ok(image);
    }
    on_any_machine()
}

/// The path by which a node of a cluster starts this program.
pub fn on_any_machine() -> Result<&'static Path> {
    let path = own_program()?;
    if !path.exists() {
        bail!("our own executable {} was removed, and each run needs it; put it back and start again", path.display());
    }
    Ok(path)
}
