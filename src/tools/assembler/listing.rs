//! A module as text that gives its words back.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::{Result, ensure};
use regex::Captures;

use super::names::{IdNames, names_by_role};
use super::programs::Assembler;
use crate::cancel::Cancel;
use crate::module::Module;
use crate::module::words::{HEADER_BYTES, to_words};
use crate::pattern::pattern;

/// How many instructions are singled out as raw words before the whole module is written that way.
const MAX_RAW_INSTRUCTIONS: usize = 16;
/// The room for a result id, as `spirv-dis` leaves it.
const RESULT_WIDTH: usize = 12;
/// Comments line up in one column, except behind instructions that are longer than this.
const MAX_COMMENT_COLUMN: usize = 72;

/// How a listing is written.
#[derive(Clone, Copy)]
pub struct ListingStyle<'a> {
    /// Ids stay numbers then, since a name such as `%float` may be a string of the input as well.
    pub anonymous: bool,
    /// By the index of the instruction.
    pub comments: &'a BTreeMap<usize, String>,
}

impl Default for ListingStyle<'_> {
    fn default() -> Self {
        static NONE: BTreeMap<usize, String> = BTreeMap::new();
        Self { anonymous: false, comments: &NONE }
    }
}

/// Assembly that gives the instructions of `module` back word for word under `spirv-as --preserve-numeric-ids`.
///
/// The assembler picks the generator word and the id bound itself, so those two stand in the header comment only.
pub fn listing(module: &[u8], style: &ListingStyle, cancel: &Cancel) -> Result<String> {
    let assembler = Assembler::default();
    let writer = ListingWriter::new(module, &assembler, cancel)?;
    let statements = writer.faithful_statements(!style.anonymous)?;

    let header = writer.module.header;
    let version = header.version();
    let mut text =
        format!("; SPIR-V\n; Version: {version}\n; Generator: {:#010x}\n; Bound: {}\n", header.generator, header.bound);
    // An anonymous listing has no such line, since a word of it may be a name in the input.
    if !style.anonymous {
        writeln!(text, "; spirv-as --preserve-numeric-ids --target-env spv{version}")?;
    }
    let widths = statements.iter().map(|statement| statement.chars().count());
    let column = widths.filter(|&width| width <= MAX_COMMENT_COLUMN).max().unwrap_or(0);
    for (index, statement) in statements.iter().enumerate() {
        match style.comments.get(&index) {
            // After a line break, the rest of a comment would be code.
            Some(comment) => writeln!(text, "{statement:column$}  ; {}", comment.replace(char::is_control, " "))?,
            None => writeln!(text, "{statement}")?,
        }
    }
    Ok(text)
}

/// The text of each instruction of a listing, without its line end.
pub fn statements(module: &[u8], assembler: &Assembler, cancel: &Cancel) -> Result<Vec<String>> {
    ListingWriter::new(module, assembler, cancel)?.faithful_statements(true)
}

/// Statements, or the index of the instruction that they fail at.
type StatementsOrCulprit = Result<Vec<String>, usize>;

struct ListingWriter<'a> {
    module: Module,
    assembler: &'a Assembler,
    cancel: &'a Cancel,
}

impl<'a> ListingWriter<'a> {
    fn new(bytes: &[u8], assembler: &'a Assembler, cancel: &'a Cancel) -> Result<Self> {
        ensure!(
            bytes.len() > HEADER_BYTES && bytes.len().is_multiple_of(4),
            "assembly cannot hold a module that is empty or ends in the middle of a word; write it as a binary"
        );
        Ok(Self { module: Module::parse(bytes)?, assembler, cancel })
    }

    /// Falls back from names to numbers, and from an instruction's text to its raw words, until the text is faithful.
    fn faithful_statements(&self, wants_names: bool) -> Result<Vec<String>> {
        let names = if wants_names { names_by_role(&self.module) } else { IdNames::default() };
        let mut raw = BTreeSet::new();
        while raw.len() <= MAX_RAW_INSTRUCTIONS {
            let attempt = match self.numbered_statements(&raw)? {
                Ok(numbered) => self.named_if_faithful(numbered, &names)?,
                Err(culprit) => Err(culprit),
            };
            match attempt {
                Ok(statements) => return Ok(statements),
                Err(culprit) if raw.insert(culprit) => {}
                Err(_) => break,
            }
        }
        let all_raw: Vec<String> = (0..self.module.instructions.len()).map(|index| self.raw(index)).collect();
        ensure!(self.first_difference(&all_raw)?.is_none(), "no assembly gives this module back; write it as a binary");
        Ok(all_raw)
    }

    /// What `spirv-dis` prints for each instruction, but plain words for those in `raw`.
    fn numbered_statements(&self, raw: &BTreeSet<usize>) -> Result<StatementsOrCulprit> {
        pattern!(STATEMENT, r#"(?s)(?:[^"\n]|"(?:[^"\\]|\\.)*")+"#);

        let all = 0..self.module.instructions.len();
        let kept: Vec<usize> = all.clone().filter(|index| !raw.contains(index)).collect();
        let instructions = kept.iter().map(|&index| self.module.instructions[index].clone()).collect();
        let part = Module { header: self.module.header, instructions, odd_bytes: Vec::new() };
        let text = match self.assembler.disassemble(&part.to_bytes(), self.cancel)? {
            Ok(text) => text,
            Err(rejection) => {
                let culprit = rejection.position.and_then(|position| kept.get(position.checked_sub(1)?));
                return Ok(Err(culprit.copied().unwrap_or(0)));
            }
        };
        let mut printed = STATEMENT.find_iter(&text);
        let mut statements = Vec::new();
        for index in all {
            let statement = if raw.contains(&index) { None } else { printed.next() };
            statements.push(statement.map_or_else(|| self.raw(index), |found| found.as_str().trim_end().to_owned()));
        }
        Ok(Ok(statements))
    }

    fn named_if_faithful(&self, numbered: Vec<String>, names: &IdNames) -> Result<StatementsOrCulprit> {
        if !names.is_empty() {
            let named: Vec<String> = numbered.iter().map(|statement| with_names(statement, names)).collect();
            if self.first_difference(&named)?.is_none() {
                return Ok(Ok(named));
            }
        }
        Ok(self.first_difference(&numbered)?.map_or(Ok(numbered), Err))
    }

    /// An instruction as `!word`s. A word that could be an id is written as one, so that the bound covers it.
    fn raw(&self, index: usize) -> String {
        let mut text = " ".repeat(RESULT_WIDTH + 2);
        for (position, word) in self.module.instructions[index].words().enumerate() {
            let could_be_id = position > 0 && word > 0 && word < self.module.header.bound;
            text += &if could_be_id { format!(" %{word}") } else { format!(" !{word:#010x}") };
        }
        text
    }

    /// The index of the first instruction that `statements` do not give back.
    fn first_difference(&self, statements: &[String]) -> Result<Option<usize>> {
        let text = statements.join("\n") + "\n";
        let assembled = match self.assembler.assemble(&text, self.module.header.version(), self.cancel)? {
            Ok(assembled) => assembled,
            Err(rejection) => return Ok(Some(rejection.position.unwrap_or(0).saturating_sub(1))),
        };
        let mut words = to_words(&assembled[HEADER_BYTES..]);
        for (index, instruction) in self.module.instructions.iter().enumerate() {
            if !instruction.words().eq(words.by_ref().take(instruction.word_count())) {
                return Ok(Some(index));
            }
        }
        Ok(words.next().map(|_| 0))
    }
}

fn with_names(statement: &str, names: &IdNames) -> String {
    pattern!(STRING_OR_ID, r#"(?s)"(?:[^"\\]|\\.)*"|%(\d+)"#);
    let named = STRING_OR_ID.replace_all(statement, |found: &Captures| {
        let name = found.get(1).and_then(|number| names.get(&number.as_str().parse().ok()?));
        name.map_or_else(|| found[0].to_owned(), |name| format!("%{name}"))
    });
    match named.trim_start().split_once(" = ") {
        Some((result, rest)) if result.starts_with('%') => format!("{result:>RESULT_WIDTH$} = {rest}"),
        _ => named.into_owned(),
    }
}
