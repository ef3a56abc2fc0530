//! Lists the modules of a file, however each is written.

use std::fmt;
use std::path::Path;

use anyhow::{Result, bail};

use super::assembly::{self, Assembly};
use super::binary::{self, BinaryModule, ByteOrder};
use super::dump::{self, Dump};
use super::lines::{self, TextLine};
use super::reading::{Input, Reading};
use super::text_mode::{self, TextMode};
use super::{encoded, refusal};
use crate::module::words::HEADER_BYTES;
use crate::tools::assembler::Assembler;

pub struct FoundModule {
    pub start: FilePosition,
    pub notation: Notation,
    /// What to tell the user if this module is read.
    notes: Vec<String>,
    /// Whether the file has bytes that are not UTF-8.
    is_in_lossy_text: bool,
}

pub enum Notation {
    Assembly(Assembly),
    Bytes(BinaryModule),
    /// With the message that says why.
    Unreadable(String),
}

/// Where a module starts.
#[derive(Clone, Copy)]
pub struct FilePosition {
    /// A binary has none.
    pub line: Option<usize>,
    /// Within the binary, or within the bytes that are written from that line on.
    byte: usize,
}

impl fmt::Display for FilePosition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.line, self.byte) {
            (None, byte) => write!(f, "from byte {byte}"),
            (Some(line), 0) => write!(f, "from line {line}"),
            (Some(line), byte) => write!(f, "from byte {byte} of the data that starts on line {line}"),
        }
    }
}

impl FoundModule {
    fn new(start: FilePosition, notation: Notation) -> Self {
        Self { start, notation, notes: Vec::new(), is_in_lossy_text: false }
    }

    fn on_line(line: usize, notation: Notation) -> Self {
        Self::new(FilePosition { line: Some(line), byte: 0 }, notation)
    }

    fn of_bytes(line: Option<usize>, module: BinaryModule) -> Self {
        Self::new(FilePosition { line, byte: module.offset }, Notation::Bytes(module))
    }

    pub fn read(&self, assembler: &Assembler, reading: &Reading) -> Result<Input> {
        let mut input = match &self.notation {
            Notation::Assembly(assembly) => assembly.assemble(assembler, reading)?,
            Notation::Bytes(module) => read_bytes(module, reading)?,
            Notation::Unreadable(why) => bail!("{why}"),
        };
        input.notes.splice(0..0, self.notes.iter().cloned());
        if self.is_in_lossy_text && memchr::memmem::find(&input.module, "\u{FFFD}".as_bytes()).is_some() {
            input.notes.push("a string of the module is not UTF-8 and was changed; save the text as UTF-8".to_owned());
        }
        Ok(input)
    }
}

/// Damage is passed on: it may be the very thing to reduce.
fn read_bytes(module: &BinaryModule, reading: &Reading) -> Result<Input> {
    if module.bytes.len() < HEADER_BYTES {
        bail!("it ends inside the SPIR-V header, after {} bytes; get the whole file", module.bytes.len());
    }
    let mut notes = Vec::new();
    if module.padding > 0 {
        notes.push(format!("leaving out {} bytes of zero padding after the module", module.padding));
    }
    if reading.version.is_some() {
        notes.push("--spirv-version is for assembly; this module keeps the version in its header".to_owned());
    }
    Ok(Input { module: module.bytes.clone(), order: module.order, notes, script: None })
}

/// At least one module, or else why the file is refused.
pub fn modules(content: &[u8], path: &Path) -> Result<Vec<FoundModule>, String> {
    // An archive may hold a module as it is, but next to others that are compressed.
    if ByteOrder::of(content).is_none()
        && let Some(refusal) = refusal::of_format(content)
    {
        return Err(refusal.to_owned());
    }
    let binaries = match text_mode::examine(content) {
        TextMode::NotSeen => binary::modules(content),
        TextMode::Mended(modules) => {
            let with_note =
                |module| FoundModule { notes: vec![text_mode::NOTE.to_owned()], ..FoundModule::of_bytes(None, module) };
            return Ok(modules.into_iter().map(with_note).collect());
        }
        TextMode::BeyondRepair => {
            let start = FilePosition { line: None, byte: 0 };
            return Ok(vec![FoundModule::new(start, Notation::Unreadable(text_mode::REFUSAL.to_owned()))]);
        }
    };
    if !binaries.is_empty() {
        return Ok(binaries.into_iter().map(|module| FoundModule::of_bytes(None, module)).collect());
    }
    if let Some(refusal) = refusal::of_container(content) {
        return Err(refusal.to_owned());
    }
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(content);
    let lines = lines::plain(&text);
    let mut found = spelt_out(&lines);
    let has_readable = found.iter().any(|module| !matches!(module.notation, Notation::Unreadable(_)));
    if !has_readable && let Some(refusal) = refusal::of_listing(&text) {
        return Err(refusal.to_owned());
    }
    // Beside a listing, an encoded string is most often the same module again.
    if found.is_empty() {
        found = in_encoded_strings(&lines);
    }
    if found.is_empty() {
        return Err(refusal::of_text(&text, path));
    }
    for module in &mut found {
        module.is_in_lossy_text = is_lossy;
    }
    Ok(found)
}

/// Assembly and numbers. A module without a function is an excerpt, unless there is no other.
fn spelt_out(lines: &[TextLine]) -> Vec<FoundModule> {
    let mut whole = Vec::new();
    let mut excerpts = Vec::new();
    for module in assembly::modules(lines) {
        let assembly = Assembly::cut(lines, &module);
        let found = FoundModule::on_line(assembly.first_line(), Notation::Assembly(assembly));
        if module.has_function { &mut whole } else { &mut excerpts }.push(found);
    }
    for dump in dump::dumps(lines) {
        if dump.has_function { &mut whole } else { &mut excerpts }.extend(in_dump(dump));
    }
    whole.sort_by_key(|found| found.start.line);
    excerpts.sort_by_key(|found| found.start.line);
    let Some(last) = whole.last_mut() else { return excerpts };
    if excerpts.last().is_some_and(|excerpt| excerpt.start.line > last.start.line) {
        last.notes.push(format!("taking the module {}, as the one after it has no function", last.start));
    }
    whole
}

fn in_dump(dump: Dump) -> Vec<FoundModule> {
    if let Some(line) = dump.broken_line {
        let why = format!(
            "line {line}: this is not a row of the module's numbers. \
             Mend that line, or delete it if it is no part of the module"
        );
        return vec![FoundModule::on_line(dump.first_line, Notation::Unreadable(why))];
    }
    let mut found = Vec::new();
    for mut module in binary::modules(&dump.bytes) {
        if !dump.shows_byte_order {
            module.order = ByteOrder::Little;
        }
        found.push(FoundModule::of_bytes(Some(dump.first_line), module));
    }
    found
}

fn in_encoded_strings(lines: &[TextLine]) -> Vec<FoundModule> {
    let mut found = Vec::new();
    for string in encoded::strings(lines) {
        let modules =
            if string.has_exact_ends { binary::modules(&string.bytes) } else { binary::embedded(&string.bytes) };
        for module in modules {
            if string.has_exact_ends || module.is_whole {
                found.push(FoundModule::of_bytes(Some(string.line), module));
                continue;
            }
            let why = format!(
                "line {}: the module that is encoded from here on is cut short or damaged. \
                 If it is meant to be, decode it yourself, as with `base64 -d`, and give the binary",
                string.line
            );
            found.push(FoundModule::on_line(string.line, Notation::Unreadable(why)));
        }
    }
    found
}
