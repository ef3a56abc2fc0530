//! What a command did.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use super::ending::Ending;
use super::platform;
use super::trace::CallStack;

/// Of a longer stream, this much of the start and as much of the end are read.
const LOG_PART_BYTES: u64 = 32 << 20;

#[derive(Clone, Debug)]
pub struct Run {
    pub ending: Ending,
    pub elapsed: Duration,
    pub stdout: String,
    pub stderr: String,
    /// The file that the command wrote to `{out}`.
    pub written: Option<Vec<u8>>,
    /// Where it crashed, if that was asked for and could be found.
    pub stack: Option<CallStack>,
}

impl Run {
    /// Both streams, the likelier place of an error first.
    pub fn streams(&self) -> [&str; 2] {
        [&self.stderr, &self.stdout]
    }
}

/// A log that the command has removed counts as empty.
pub(super) fn read_log(path: &Path) -> String {
    File::open(path).and_then(|mut file| read_ends(&mut file)).unwrap_or_default()
}

/// Gives back the disk space of what lies between a log's ends, so that endless output fills no disk.
pub(super) fn thin_out_log(path: &Path) {
    let length = path.metadata().map_or(0, |metadata| metadata.len());
    if length > 2 * LOG_PART_BYTES {
        platform::free_range(path, LOG_PART_BYTES..length - LOG_PART_BYTES);
    }
}

fn read_ends(file: &mut File) -> io::Result<String> {
    let length = file.metadata()?.len();
    let mut bytes = Vec::new();
    if length > 0 {
        file.rewind()?;
        file.take(LOG_PART_BYTES).read_to_end(&mut bytes)?;
    }
    if length > LOG_PART_BYTES {
        file.seek(SeekFrom::Start(LOG_PART_BYTES.max(length - LOG_PART_BYTES)))?;
        file.take(LOG_PART_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
impl Run {
    /// A run that printed `stderr` and left nothing else.
    pub fn printing(ending: Ending, stderr: &str) -> Self {
        Self {
            ending,
            elapsed: Duration::ZERO,
            stdout: String::new(),
            stderr: stderr.into(),
            written: None,
            stack: None,
        }
    }
}
