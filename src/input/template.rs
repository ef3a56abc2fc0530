//! A text with holes for its modules, for a file that is reduced whole.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::assembly::WrittenLines;
use super::lines::line_end;
use crate::cancel::Cancel;
use crate::threads::lock;
use crate::tools::assembler::{self, Assembler};

/// How many texts are remembered beyond one for each hole: enough for the candidates that are under test at once.
const SPARE_TEXTS: usize = 32;
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

#[derive(Debug)]
pub struct TextTemplate {
    content: Vec<u8>,
    pub extension: String,
    /// In the order of the file.
    holes: Vec<ModuleHole>,
    assembler: Assembler,
    /// The one used last is at the back.
    listed: Mutex<VecDeque<ListedModule>>,
}

#[derive(Debug)]
struct ModuleHole {
    /// From the first instruction to the end of the last one.
    range: Range<usize>,
    original: Arc<[u8]>,
}

#[derive(Clone, Debug)]
struct ListedModule {
    module: Arc<[u8]>,
    statements: Arc<[String]>,
}

impl TextTemplate {
    pub fn original_modules(&self) -> Vec<Arc<[u8]>> {
        self.holes.iter().map(|hole| Arc::clone(&hole.original)).collect()
    }

    /// The file with one of `modules` in each hole.
    pub fn fill(&self, modules: &[Arc<[u8]>], cancel: &Cancel) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        let mut done = 0;
        for (hole, module) in self.holes.iter().zip(modules) {
            if *module != hole.original {
                let statements = self.statements(module, cancel)?;
                file.extend(&self.content[done..hole.range.start]);
                file.extend(laid_out_like(&self.content[hole.range.clone()], &statements).bytes());
                done = hole.range.end;
            }
        }
        file.extend(&self.content[done..]);
        Ok(file)
    }

    fn statements(&self, module: &Arc<[u8]>, cancel: &Cancel) -> Result<Arc<[String]>> {
        let known = lock(&self.listed).iter().find(|known| known.module == *module).cloned();
        let statements = match known {
            Some(known) => known.statements,
            None => assembler::statements(module, &self.assembler, cancel)?.into(),
        };
        let mut listed = lock(&self.listed);
        listed.retain(|known| known.module != *module);
        listed.push_back(ListedModule { module: Arc::clone(module), statements: Arc::clone(&statements) });
        if listed.len() > self.holes.len() + SPARE_TEXTS {
            listed.pop_front();
        }
        Ok(statements)
    }
}

/// With the line ends of `original`, and no less indented than it, since a block of YAML or the like would end there.
fn laid_out_like(original: &[u8], statements: &[String]) -> String {
    let original = String::from_utf8_lossy(original);
    let later_lines = original.lines().skip(1).filter(|line| !line.trim().is_empty());
    let indents = later_lines.map(|line| &line[..line.len() - line.trim_start().len()]);
    let indent = indents.min_by_key(|indent| indent.len()).unwrap_or_default();
    let text = indent.to_owned() + &statements.join(&format!("\n{indent}"));
    let is_crlf = original.split('\n').next().is_some_and(|first| first.ends_with('\r'));
    match (is_crlf, original.contains('\n')) {
        (true, _) => text.replace('\n', "\r\n"),
        (false, false) if original.contains('\r') => text.replace('\n', "\r"),
        (false, _) => text,
    }
}

/// Collects the holes of a text, from the first to the last.
pub struct TemplateBuilder<'a> {
    content: &'a [u8],
    extension: &'a str,
    /// The bytes of each line, without its line feed.
    lines: Vec<Range<usize>>,
    holes: Vec<ModuleHole>,
}

impl<'a> TemplateBuilder<'a> {
    pub fn new(content: &'a [u8], extension: &'a str) -> Self {
        let mut start = if content.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let mut lines = Vec::new();
        for end in memchr::memchr_iter(line_end(content), content).chain([content.len()]) {
            lines.push(start..end);
            start = end + 1;
        }
        Self { content, extension, lines, holes: Vec::new() }
    }

    /// The bytes of a module, if the file holds it just as the assembler got it.
    pub fn locate(&self, written: Option<&WrittenLines>) -> Option<Range<usize>> {
        let written = written?;
        let first = self.lines.get(written.first - 1)?;
        let last = self.lines.get(written.last - 1)?;
        let lines = String::from_utf8_lossy(&self.content[first.start..last.end]).replace(['\r', '\n'], "");
        let follows_others = self.holes.last().is_none_or(|hole| hole.range.end <= first.start);
        if lines != written.text.replace('\r', "") || !follows_others {
            return None;
        }
        let offset_of = |word: &str, line: &Range<usize>| {
            memchr::memmem::rfind(&self.content[line.clone()], word.as_bytes()).map(|offset| line.start + offset)
        };
        let start = if written.has_lead_in { offset_of("OpCapability", first)? } else { first.start };
        if written.has_lead_out {
            return Some(start..offset_of("OpFunctionEnd", last)? + "OpFunctionEnd".len());
        }
        Some(start..last.end - usize::from(self.content[..last.end].ends_with(b"\r")))
    }

    pub fn add(&mut self, range: Range<usize>, module: Vec<u8>) {
        self.holes.push(ModuleHole { range, original: module.into() });
    }

    pub fn finish(self) -> TextTemplate {
        let (content, extension) = (self.content.to_vec(), self.extension.to_owned());
        TextTemplate {
            content,
            extension,
            holes: self.holes,
            assembler: Assembler::default(),
            listed: Mutex::default(),
        }
    }
}
