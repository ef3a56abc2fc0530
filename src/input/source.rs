//! The bytes of a file or of standard input, up to a limit.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};

use crate::cancel::Cancel;

pub const MAX_BYTES: usize = 256 << 20;
const TOO_LARGE: &str = "it is larger than the limit of 256 MB; cut out the module, or the part of the log that has it";
const CANCEL_POLL: Duration = Duration::from_millis(50);

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn read(path: &Path, cancel: &Cancel) -> Result<Vec<u8>> {
    if is_standard_input(path) {
        return unless_cancelled(|| read_up_to_limit(io::stdin()), cancel);
    }
    ensure!(!path.is_dir(), "it is a folder; give the file that holds the module");
    if path.is_file() {
        return read_file(path);
    }
    let path = path.to_owned();
    unless_cancelled(move || read_file(&path), cancel)
}

/// Nothing interrupts the wait for a pipe, so a thread does the waiting, and is left behind on a cancel.
fn unless_cancelled(read: impl FnOnce() -> Result<Vec<u8>> + Send + 'static, cancel: &Cancel) -> Result<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(read()));
    loop {
        let received = receiver.recv_timeout(CANCEL_POLL);
        // Ctrl-C ends the writer of the pipe too, and what it wrote by then is not the whole input.
        cancel.check()?;
        match received {
            Ok(content) => return content,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => bail!("the reading stopped before the end"),
        }
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(|error| match error.kind() {
        // The shells of Windows leave wildcards to the program.
        ErrorKind::NotFound | ErrorKind::InvalidFilename if path.to_string_lossy().contains('*') => {
            anyhow!("no such file; to try many modules, name their folder and no wildcard")
        }
        ErrorKind::NotFound => anyhow!("no such file; check the path"),
        _ => anyhow!("{error}; check the path and its permissions"),
    })?;
    ensure!(file.metadata()?.len() <= MAX_BYTES as u64, TOO_LARGE);
    read_up_to_limit(file)
}

/// A pipe or a device tells no size beforehand.
fn read_up_to_limit(source: impl Read) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut content)?;
    ensure!(content.len() <= MAX_BYTES, TOO_LARGE);
    Ok(content)
}
