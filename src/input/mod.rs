//! Finds the module in a file of any form. The content decides what a file is, never its name.

mod assembly;
mod binary;
mod case;
mod dump;
mod finder;
#[cfg(test)]
mod fuzz;
mod lines;
mod margin;
mod refusal;
mod spelling;
mod statement;
#[cfg(test)]
mod tests;
mod text;

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};

pub use binary::ByteOrder;
pub use case::TestCase;

use crate::cancel::Cancel;
use crate::module::Version;

const MAX_BYTES: u64 = 256 << 20;
const TOO_LARGE: &str = "it is larger than the limit of 256 MB; cut out the module, or the part of the log that has it";

/// A module as the user brought it.
#[derive(Debug)]
pub struct Input {
    /// In little-endian bytes.
    pub module: Vec<u8>,
    /// The byte order that it came in.
    pub order: ByteOrder,
    /// What was chosen or left out on the way, to tell the user.
    pub notes: Vec<String>,
}

/// What decides how a file is read.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    /// The user's choice for assembly that states no version.
    pub version: Option<Version>,
    /// The validator with the user's options.
    pub is_valid: &'a (dyn Fn(&[u8]) -> Result<bool> + Sync),
    pub target_env: Option<&'a str>,
    pub cancel: &'a Cancel,
}

/// The error of a file that holds no module. It says what the file is and what to do with it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoModule(String);

/// A file with at least one module.
pub struct InputFile {
    input: Input,
}

/// A file that is reduced as one test case.
pub struct WholeFile {
    pub case: TestCase,
    pub notes: Vec<String>,
}

/// Finds the modules in `path`, or in standard input for `-`.
pub fn open(path: &Path, reading: &Reading) -> Result<InputFile> {
    Ok(InputFile { input: read(path, &|module| (reading.is_valid)(module).unwrap_or(false))? })
}

impl InputFile {
    pub fn count(&self) -> usize {
        1
    }

    pub fn place(&self, _index: usize) -> String {
        "from line 1".to_owned()
    }

    pub fn module(&self, _index: usize, _reading: &Reading) -> Result<Input> {
        Ok(Input { module: self.input.module.clone(), order: self.input.order, notes: self.input.notes.clone() })
    }

    pub fn whole(&self, _reading: &Reading) -> Result<WholeFile> {
        bail!("a file cannot be reduced whole yet")
    }
}

/// Whether `path` is a file that starts as a binary module or as a disassembly does.
pub fn looks_like_module(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(8).read_to_end(&mut start)).is_ok()
        && (ByteOrder::of(&start).is_some() || start == b"; SPIR-V")
}

/// Reads the module in `path`, or in standard input for `-`.
///
/// `is_valid` picks the SPIR-V version of assembly that states none.
pub fn read(path: &Path, is_valid: &dyn Fn(&[u8]) -> bool) -> Result<Input> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "standard input".to_owned() } else { path.display().to_string() };
    let content = if is_stdin { read_up_to_limit(io::stdin()) } else { read_file(path) };
    content.and_then(|content| parse(&content, is_valid)).map_err(|error| anyhow!("cannot read {name}: {error:#}"))
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    ensure!(!path.is_dir(), "it is a folder; give the file that holds the module");
    let file = File::open(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound => anyhow!("no such file; check the path"),
        _ => anyhow!("{error}; check the path and its permissions"),
    })?;
    ensure!(file.metadata()?.len() <= MAX_BYTES, TOO_LARGE);
    read_up_to_limit(file)
}

/// A pipe or a device tells no size beforehand.
fn read_up_to_limit(source: impl Read) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    source.take(MAX_BYTES + 1).read_to_end(&mut content)?;
    ensure!(content.len() as u64 <= MAX_BYTES, TOO_LARGE);
    Ok(content)
}

fn parse(content: &[u8], is_valid: &dyn Fn(&[u8]) -> bool) -> Result<Input> {
    if let Some(order) = ByteOrder::of(content) {
        return binary::read(content, order);
    }
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(content);
    // An archive may hold a module's text as it is, but which of its files is meant is for the user to say.
    if let Some(refusal) = refusal::of_container(content) {
        bail!(refusal);
    }
    let Some(found) = text::find(&text) else { bail!(refusal::of_text(&text)) };
    let mut input = found.read(is_valid)?;
    let replacement = char::REPLACEMENT_CHARACTER.to_string();
    if is_lossy && input.module.windows(replacement.len()).any(|bytes| bytes == replacement.as_bytes()) {
        input.notes.push("a string of the module is not UTF-8 and was changed; save the text as UTF-8".to_owned());
    }
    Ok(input)
}
