//! Running a well-behaved tool as our own child, without the cost of a sandbox.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Context;
use tempfile::TempPath;
use wait_timeout::ChildExt;

use super::job::Ending;
use super::run::read_ends;
use super::sandbox::NAME_PREFIX;
use super::tree::overwrite;
use super::{nap, platform};
use crate::cancel::Cancel;

/// The files for the input and output of tools. They are used again and again, since making them
/// would cost as much as starting the tool.
#[derive(Debug)]
pub struct ToolFiles {
    folder: PathBuf,
    idle: Mutex<Vec<(TempPath, File)>>,
}

impl ToolFiles {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), idle: Mutex::default() }
    }

    /// Like `run_tool`, with a file that holds `input` as the last argument.
    pub fn run_on(
        &self,
        command: &mut Command,
        input: &[u8],
        timeout: Duration,
        cancel: &Cancel,
    ) -> anyhow::Result<Option<(Ending, String)>> {
        let (file, mut log) = self.take(input).with_context(|| {
            format!("cannot write to {}; name another place with --work-dir", self.folder.display())
        })?;
        let ran = run_logged(command.arg(&file), &mut log, timeout, cancel)
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push((file, log));
        Ok(ran)
    }

    fn take(&self, input: &[u8]) -> io::Result<(TempPath, File)> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let (file, mut log) = match idle {
            Some(files) => files,
            None => {
                let file = tempfile::Builder::new().prefix(NAME_PREFIX).suffix(".spv").tempfile_in(&self.folder)?;
                (file.into_temp_path(), tempfile::tempfile_in(&self.folder)?)
            }
        };
        if log.stream_position()? > 0 {
            log.rewind()?;
            log.set_len(0)?;
        }
        overwrite(&file, input)?;
        Ok((file, log))
    }
}

/// Gives how the tool ended and all that it printed, or `None` if it was cancelled.
///
/// The output is collected in a nameless file in `scratch`.
pub fn run_tool(
    command: &mut Command,
    scratch: &Path,
    timeout: Duration,
    cancel: &Cancel,
) -> io::Result<Option<(Ending, String)>> {
    run_logged(command, &mut tempfile::tempfile_in(scratch)?, timeout, cancel)
}

fn run_logged(
    command: &mut Command,
    log: &mut File,
    timeout: Duration,
    cancel: &Cancel,
) -> io::Result<Option<(Ending, String)>> {
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    // In our group, Ctrl-C would kill the tool too, and that would look like its answer.
    platform::start_own_group(command);
    let mut child = command.spawn()?;
    let started = Instant::now();
    while !cancel.is_cancelled() && started.elapsed() < timeout {
        if let Some(status) = child.wait_timeout(nap(started.elapsed()))? {
            return Ok(Some((platform::ending(status), read_ends(log)?)));
        }
    }
    platform::kill_group(child.id());
    child.wait()?;
    Ok(if cancel.is_cancelled() { None } else { Some((Ending::TimedOut, read_ends(log)?)) })
}
