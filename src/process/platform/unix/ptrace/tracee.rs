//! What `/proc` tells of a thread that is stopped.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::calls::ThreadId;

/// The address space of a stopped thread.
pub struct Tracee {
    thread: ThreadId,
    memory: File,
    mappings: Vec<Mapping>,
    program: PathBuf,
}

/// A range of addresses with one origin and one set of rights.
pub struct Mapping {
    pub addresses: Range<u64>,
    pub is_writable: bool,
    pub is_executable: bool,
    pub file_offset: u64,
    /// For memory that comes from no file, it is empty or a word in brackets.
    path: PathBuf,
}

impl Tracee {
    pub fn open(thread: ThreadId) -> Option<Self> {
        let maps = fs::read(proc_file(thread, "maps")).ok()?;
        Some(Self {
            thread,
            memory: File::open(proc_file(thread, "mem")).ok()?,
            mappings: maps.lines().filter_map(Mapping::parse).collect(),
            program: fs::read_link(proc_file(thread, "exe")).ok()?,
        })
    }

    pub fn word_at(&self, address: u64) -> Option<u64> {
        let mut bytes = [0; 8];
        self.memory.read_exact_at(&mut bytes, address).ok()?;
        Some(u64::from_ne_bytes(bytes))
    }

    pub fn mapping_at(&self, address: u64) -> Option<&Mapping> {
        self.mappings.iter().find(|mapping| mapping.addresses.contains(&address))
    }

    pub fn is_program(&self, mapping: &Mapping) -> bool {
        mapping.path == self.program
    }

    /// Opens the file behind `mapping`, even in a container of the tracee's, or if it is the program and was removed.
    pub fn open_file(&self, mapping: &Mapping) -> Option<File> {
        let path = if self.is_program(mapping) {
            proc_file(self.thread, "exe")
        } else {
            proc_file(self.thread, "root").join(mapping.path.strip_prefix("/").ok()?)
        };
        // Drivers map devices too, and opening one may have effects.
        if path.is_file() { File::open(path).ok() } else { None }
    }
}

impl Mapping {
    /// Reads a line such as `7f00-7f80 r-xp 00026000 fe:00 1234    /lib/libc.so.6`.
    fn parse(line: &[u8]) -> Option<Self> {
        let fields: Vec<&[u8]> = line.splitn_str(6, " ").collect();
        let [addresses, rights, offset, _device, _inode, path] = fields[..] else { return None };
        let hex = |digits: &[u8]| u64::from_str_radix(digits.to_str().ok()?, 16).ok();
        let (start, end) = addresses.split_once_str("-")?;
        Some(Self {
            addresses: hex(start)?..hex(end)?,
            is_writable: rights.contains(&b'w'),
            is_executable: rights.contains(&b'x'),
            file_offset: hex(offset)?,
            path: OsStr::from_bytes(path.trim_ascii_start()).into(),
        })
    }

    pub fn file_name(&self) -> String {
        base_name(&self.path)
    }
}

/// The base name of the program that a thread runs.
pub fn program_name(thread: ThreadId) -> String {
    base_name(&fs::read_link(proc_file(thread, "exe")).unwrap_or_default())
}

fn base_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(" (deleted)").to_owned()
}

/// The last word on the line of a thread's `status` that starts with `label`.
fn status_word(thread: ThreadId, label: &str) -> Option<String> {
    let status = fs::read(proc_file(thread, "status")).ok()?;
    let line = status.lines().find(|line| line.starts_with_str(label))?;
    Some(line.to_str().ok()?.split_whitespace().last()?.to_owned())
}

pub fn status_number(thread: ThreadId, label: &str) -> Option<ThreadId> {
    status_word(thread, label)?.parse().ok()
}

pub fn has_handler(thread: ThreadId, signal: i32) -> bool {
    let caught = status_word(thread, "SigCgt:").and_then(|mask| u64::from_str_radix(&mask, 16).ok());
    caught.is_some_and(|mask| mask & (1 << (signal - 1)) != 0)
}

pub fn proc_file(thread: ThreadId, name: &str) -> PathBuf {
    format!("/proc/{thread}/{name}").into()
}
