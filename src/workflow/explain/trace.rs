//! From an instruction of a result, by its origin, to its line of source.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rustc_hash::FxHashMap;
use spirv::Op;

use super::source_text::{self, Place};
use crate::analysis::{Analysis, Names, SourceLines};
use crate::input::{self, TestCase};
use crate::module::{Instruction, InstructionIndex, Module, indexed};

/// One module of the test case that a search started from.
pub struct TracedModule<'a> {
    start: &'a TestCase,
    index: usize,
    /// The start's module, or the input's if the passes in between have stripped the lines.
    with_lines: Module,
    lines: SourceLines,
    /// If `with_lines` is the input's: for each instruction of the start, the one of the input that it still is.
    in_input: Option<Vec<Option<InstructionIndex>>>,
    /// Every file that a line is in.
    files: Vec<String>,
}

/// Where the instructions of one module of a result came from.
pub struct Places {
    /// By the index of the instruction, for those that say something of the source.
    pub lines: BTreeMap<usize, Place>,
    /// What the source called the remaining types and global variables.
    pub names: Vec<String>,
}

pub fn has_lines(module: &[u8]) -> bool {
    Module::parse(module).is_ok_and(|module| !files_of(&module, &SourceLines::of(&module)).is_empty())
}

impl<'a> TracedModule<'a> {
    pub fn new(input: &TestCase, start: &'a TestCase, index: usize) -> Result<Self> {
        let of = |case: &TestCase| {
            let with_lines = Module::parse(&case.modules()[index])?;
            let lines = SourceLines::of(&with_lines);
            anyhow::Ok(Self { start, index, files: files_of(&with_lines, &lines), with_lines, lines, in_input: None })
        };
        let traced = of(start)?;
        if traced.has_lines() || input.modules()[index] == start.modules()[index] {
            return Ok(traced);
        }
        let of_input = of(input)?;
        Ok(Self { in_input: Some(same_instructions(&traced.with_lines, &of_input.with_lines)), ..of_input })
    }

    pub fn has_lines(&self) -> bool {
        !self.files.is_empty()
    }

    pub fn how_to_get_lines(&self) -> &'static str {
        input::how_to_get_lines(&self.with_lines)
    }

    /// `module` is the one that `case` has in this place. `None` if its origins are not known.
    pub fn places(&self, case: &TestCase, module: &Analysis) -> Option<Places> {
        let origins = case.origins(self.index);
        if origins.is_none() && case.modules()[self.index] != self.start.modules()[self.index] {
            return None;
        }
        let (mut places, names) = (Places { lines: BTreeMap::new(), names: Vec::new() }, Names::of(&self.with_lines));
        for (at, instruction) in module.instructions() {
            let in_start = origins.map_or(Some(at.get()), |all| Some((*all.get(at.get())?)? as usize));
            let origin = match &self.in_input {
                Some(in_input) => in_start.and_then(|position| *in_input.get(position)?),
                None => in_start.map(InstructionIndex::new),
            };
            let Some(origin) = origin.filter(|_| !is_scaffolding(module, at)) else { continue };
            if let Some(found) = self.lines.at(origin) {
                places.lines.insert(at.get(), Place { file: found.file.to_owned(), line: found.line });
            }
            if instruction.is_type() || instruction.is_variable() {
                let id = self.with_lines.instructions.get(origin.get()).and_then(|original| original.id);
                places.names.extend(id.and_then(|id| names.get(id)).map(str::to_owned));
            }
        }
        Some(places)
    }

    /// The place without its file's folder, which may be private, unless that tells two files apart.
    pub fn short_name(&self, place: &Place) -> String {
        let name = |file: &str| file.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        let short = name(&place.file);
        let is_unique = self.files.iter().all(|other| *other == place.file || name(other) != short);
        if is_unique { Place { file: short, line: place.line }.to_string() } else { place.to_string() }
    }

    pub fn texts(&self, places: &[&Place]) -> Vec<Option<String>> {
        source_text::texts_of(&self.with_lines, places)
    }
}

fn files_of(module: &Module, lines: &SourceLines) -> Vec<String> {
    let mut files = BTreeSet::new();
    for (at, _) in indexed(&module.instructions).filter(|(_, each)| each.is_line() || each.is_extended()) {
        files.extend(lines.at(at).map(|found| found.file));
    }
    files.into_iter().map(str::to_owned).collect()
}

/// Whether the instruction is one that any code needs around it, or a stand-in for removed code. Its line is an
/// accident: a local variable has that of its function, and a branch that of some block that was merged away.
fn is_scaffolding(module: &Analysis, at: InstructionIndex) -> bool {
    use Op::*;
    let instruction = &module[at];
    // One that has stayed in its block for the sake of a decoration stands for the value that it replaced.
    if instruction.op == Undef && module.block_at(at).is_some() {
        return instruction.id.is_none_or(|id| module.decorations(id).next().is_none());
    }
    matches!(instruction.op, Function | FunctionParameter | FunctionEnd | Label | Branch | Return | Unreachable)
        || instruction.variable_class() == Some(spirv::StorageClass::Function)
        || instruction.is_constant_or_undef()
        || instruction.is_line()
        || module.is_record(instruction)
}

/// For each instruction of `optimized`, the one of `input` with the same result, or else with the same words.
fn same_instructions(optimized: &Module, input: &Module) -> Vec<Option<InstructionIndex>> {
    // An optimizer lowers the bound only when it renumbers.
    if optimized.header.bound < input.header.bound {
        return Vec::new();
    }
    let key = |each: &Instruction| match each.id {
        Some(id) => vec![each.op as u32, id],
        None => each.words().collect(),
    };
    let mut by_key = FxHashMap::default();
    for (at, instruction) in indexed(&input.instructions) {
        by_key.entry(key(instruction)).and_modify(|only| *only = None).or_insert(Some(at));
    }
    optimized.instructions.iter().map(|each| *by_key.get(&key(each))?).collect()
}
