//! A file with its modules found but not yet read.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::assembly::Statement;
use super::binary::ByteOrder;
use super::case::TestCase;
use super::reading::{Input, Reading, ScriptPlace};
use super::search::{self, FoundModule, Notation};
use super::source;
use super::template::TemplateBuilder;
use crate::cancel::Cancelled;
use crate::tools::assembler::{Assembler, BrokenAssembler};

/// How much of a file `looks_like_module` reads.
const GLANCE_BYTES: u64 = 4096;

/// The error of a file that holds no module. It says what the file is and what to do with it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoModule(String);

/// A file with at least one module.
pub struct InputFile {
    path: PathBuf,
    content: Vec<u8>,
    /// In the order of the file.
    modules: Vec<FoundModule>,
    assembler: Assembler,
    /// The text, if it is an AmberScript.
    script: Option<Arc<str>>,
}

/// A file that is reduced as one test case.
pub struct WholeFile {
    pub case: TestCase,
    pub notes: Vec<String>,
}

/// Finds the modules in `path`, or in standard input for `-`. It starts no process.
pub fn open(path: &Path, reading: &Reading) -> Result<InputFile> {
    let file = source::read(path, reading.cancel).and_then(|content| InputFile::holding(path, content));
    file.with_context(|| cannot_read(path))
}

fn cannot_read(path: &Path) -> String {
    if source::is_standard_input(path) {
        return "cannot read standard input".to_owned();
    }
    format!("cannot read {}", path.display())
}

impl InputFile {
    pub(super) fn holding(path: &Path, content: Vec<u8>) -> Result<Self> {
        let modules = search::modules(&content, path).map_err(NoModule)?;
        let text = modules[0].start.line.map(|_| encoding_rs::UTF_8.decode(&content).0);
        let script = text.filter(|text| text.contains("SHADER ") && text.contains("PIPELINE ")).map(Arc::from);
        Ok(Self { path: path.to_owned(), content, modules, assembler: Assembler::default(), script })
    }

    pub fn count(&self) -> usize {
        self.modules.len()
    }

    /// Where a module starts, as in "from line 3".
    pub fn place(&self, index: usize) -> String {
        self.modules[index].start.to_string()
    }

    /// An error is the fault of this one module, unless it is `Cancelled` or a `BrokenAssembler`.
    pub fn module(&self, index: usize, reading: &Reading) -> Result<Input> {
        let found = &self.modules[index];
        let script = self.script.clone().zip(found.start.line).map(|(text, line)| ScriptPlace { text, line });
        Ok(Input { script, ..found.read(&self.assembler, reading).with_context(|| cannot_read(&self.path))? })
    }

    /// The file as one test case. A module that cannot be replaced by other assembly stays as it is, with a note.
    pub fn whole(&self, reading: &Reading) -> Result<WholeFile> {
        let extension = self.path.extension().unwrap_or_default().to_string_lossy();
        let mut template = TemplateBuilder::new(&self.content, &extension);
        let mut notes = Vec::new();
        let mut reasons = Vec::new();
        for found in &self.modules {
            match self.add_to_template(found, &mut template, reading) {
                Ok(said) => notes.extend(said.iter().map(|note| format!("in the module {}, {note}", found.start))),
                Err(error) if error.is::<Cancelled>() || error.is::<BrokenAssembler>() => return Err(error),
                Err(error) => {
                    reasons.push(format!("the module {} is left out of the reduction: {error:#}", found.start))
                }
            }
        }
        if reasons.len() == self.modules.len() {
            bail!("{} with --whole-file: {}", cannot_read(&self.path), reasons[0]);
        }
        notes.extend(reasons);
        Ok(WholeFile { case: TestCase::in_text(template.finish()), notes })
    }

    /// Gives the notes on reading the module.
    fn add_to_template(
        &self,
        found: &FoundModule,
        template: &mut TemplateBuilder,
        reading: &Reading,
    ) -> Result<Vec<String>> {
        let Notation::Assembly(assembly) = &found.notation else {
            bail!("only assembly can be reduced in place. Without --whole-file it is reduced alone");
        };
        let Some(range) = template.locate(assembly.written()) else {
            bail!(
                "only plain assembly in UTF-8 can be reduced in place, with no margins, quotes or colours on its lines. \
             Without --whole-file it is reduced alone"
            );
        };
        let Input { module, notes, .. } = found.read(&self.assembler, reading)?;
        template.add(range, module);
        Ok(notes)
    }
}

/// Whether `path` is a file that starts as a binary or as assembly does, which no program or script would.
pub fn looks_like_module(path: &Path) -> bool {
    let mut start = Vec::new();
    if !path.is_file() || File::open(path).and_then(|file| file.take(GLANCE_BYTES).read_to_end(&mut start)).is_err() {
        return false;
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&start);
    let first = text.lines().map(Statement::of).find(|statement| *statement != Statement::Empty);
    ByteOrder::of(&start).is_some() || matches!(first, Some(Statement::Instruction { opcode: "OpCapability", .. }))
}
