//! The one way to run a helper tool: as our own child, without the cost of a sandbox, and always with a timeout.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tempfile::TempPath;
use wait_timeout::ChildExt;

use super::job::Ending;
use super::run::read_ends;
use super::sandbox::NAME_PREFIX;
use super::tree::overwrite;
use super::{nap, platform};
use crate::cancel::Cancel;

/// Runs tools, from many threads at once.
#[derive(Debug)]
pub struct ToolRunner {
    folder: PathBuf,
    /// Files are used again and again, since making them would cost as much as starting the tool.
    idle: Mutex<Vec<ToolFiles>>,
}

#[derive(Debug)]
struct ToolFiles {
    input: TempPath,
    stdout: File,
    stderr: File,
}

/// What a tool did.
pub struct ToolOutput {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl ToolOutput {
    /// Both streams as text.
    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned() + &self.stderr
    }
}

impl ToolRunner {
    /// The files for the tools' input and output go into `folder`.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), idle: Mutex::default() }
    }

    /// Runs `command`, with a file that holds `input`, if there is any, as its last argument.
    pub fn run(
        &self,
        command: &mut Command,
        input: Option<&[u8]>,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<ToolOutput> {
        cancel.check()?;
        let mut files = self.ready_files(input.unwrap_or_default()).with_context(|| {
            format!("cannot write to {}; make room there, or name another --work-dir", self.folder.display())
        })?;
        if input.is_some() {
            command.arg(&files.input);
        }
        let output = run_into(command, &mut files, timeout, cancel)
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(files);
        if output.ending == Ending::TimedOut {
            cancel.check()?;
        }
        Ok(output)
    }

    fn ready_files(&self, input: &[u8]) -> io::Result<ToolFiles> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut files = match idle {
            Some(files) => files,
            None => {
                let input = tempfile::Builder::new().prefix(NAME_PREFIX).suffix(".spv").tempfile_in(&self.folder)?;
                ToolFiles {
                    input: input.into_temp_path(),
                    stdout: tempfile::tempfile_in(&self.folder)?,
                    stderr: tempfile::tempfile_in(&self.folder)?,
                }
            }
        };
        for log in [&mut files.stdout, &mut files.stderr] {
            if log.stream_position()? > 0 {
                log.rewind()?;
                log.set_len(0)?;
            }
        }
        overwrite(&files.input, input)?;
        Ok(files)
    }
}

/// A tool that is cancelled ends as one whose time is up.
fn run_into(
    command: &mut Command,
    files: &mut ToolFiles,
    timeout: Duration,
    cancel: &Cancel,
) -> io::Result<ToolOutput> {
    command.stdin(Stdio::null()).stdout(files.stdout.try_clone()?).stderr(files.stderr.try_clone()?);
    // In our group, Ctrl-C would kill the tool too, and that would look like its answer.
    platform::start_own_group(command);
    let mut child = command.spawn()?;
    let started = Instant::now();
    while !cancel.is_cancelled() && started.elapsed() < timeout {
        if let Some(status) = child.wait_timeout(nap(started.elapsed()))? {
            let mut stdout = Vec::new();
            files.stdout.rewind()?;
            files.stdout.read_to_end(&mut stdout)?;
            return Ok(ToolOutput { ending: platform::ending(status), stdout, stderr: read_ends(&mut files.stderr)? });
        }
    }
    platform::kill_group(child.id());
    child.wait()?;
    Ok(ToolOutput { ending: Ending::TimedOut, stdout: Vec::new(), stderr: String::new() })
}
