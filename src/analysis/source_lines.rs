//! The line of source that an instruction came from, by `OpLine` or by a non-semantic `DebugLine`.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::definitions::words_of;
use crate::module::{Id, Instruction, InstructionIndex, Module, indexed};

const DEBUG_SET: &str = "NonSemantic.Shader.DebugInfo.";
/// The number of `spirv-link` among the generators.
const LINKER: u32 = 17;
const DEBUG_SOURCE: u32 = 35;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

/// Written as `FILE:LINE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLine<'a> {
    /// Empty where the compiler had no name for it, or the name cannot be trusted.
    pub file: &'a str,
    pub line: u32,
}

impl fmt::Display for SourceLine<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.file.is_empty() {
            write!(out, "line {}", self.line)
        } else {
            write!(out, "{}:{}", self.file, self.line)
        }
    }
}

/// A line, in the file that an `OpString` names.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Position {
    file: Id,
    line: u32,
}

pub struct SourceLines {
    /// Ascending. Each holds from its instruction up to the next.
    changes: Vec<(InstructionIndex, Option<Position>)>,
    files: FxHashMap<Id, String>,
}

impl SourceLines {
    pub fn of(module: &Module) -> Self {
        let (mut strings, mut numbers, mut sources) =
            (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
        let mut debug_sets = FxHashSet::default();
        let mut changes = Vec::new();
        let mut current = None;
        for (at, instruction) in indexed(&module.instructions) {
            let (id, before) = (instruction.id.unwrap_or(0), current);
            match instruction.op {
                Op::String => drop(strings.insert(id, instruction)),
                Op::Constant => numbers.extend(instruction.leading().map(|[number]| (id, number))),
                Op::ExtInstImport if instruction.first_text().starts_with(DEBUG_SET) => drop(debug_sets.insert(id)),
                Op::Line => current = instruction.leading().map(|[file, line]| Position { file, line }),
                Op::NoLine => current = None,
                _ if instruction.is_extended() => match words_of(instruction)[..] {
                    [set, ..] if !debug_sets.contains(&set) => {}
                    [_, DEBUG_SOURCE, file, ..] => drop(sources.insert(id, file)),
                    [_, DEBUG_LINE, source, line, ..] => {
                        current =
                            sources.get(&source).zip(numbers.get(&line)).map(|(&file, &line)| Position { file, line });
                    }
                    [_, DEBUG_NO_LINE, ..] => current = None,
                    _ => {}
                },
                _ => {}
            }
            if current != before {
                changes.push((at, current));
            }
            // A line ends with its block.
            if current.is_some() && instruction.is_terminator() {
                current = None;
                changes.push((at.next(), None));
            }
        }
        let mut files = FxHashMap::default();
        for Position { file, .. } in changes.iter().filter_map(|(_, position)| *position) {
            files.entry(file).or_insert_with(|| strings.get(&file).map(|name| name.first_text()).unwrap_or_default());
        }
        // spirv-link does not renumber the lines of any module but the first, so they all name that one's files.
        let mut source_files =
            module.instructions.iter().filter(|each| each.op == Op::Source).filter_map(Instruction::leading);
        if module.header.generator >> 16 == LINKER
            && source_files.any(|[_language, _version, file]| !files.contains_key(&file))
        {
            files.values_mut().for_each(String::clear);
        }
        Self { changes, files }
    }

    /// Compilers give the line 0 to code that has none.
    pub fn at(&self, at: InstructionIndex) -> Option<SourceLine<'_>> {
        let Position { file, line } =
            self.changes[..self.changes.partition_point(|(start, _)| *start <= at)].last()?.1?;
        (line > 0).then(|| SourceLine { file: &self.files[&file], line })
    }
}
