//! The text of a line, from the source that a module holds.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::module::{Id, Instruction, Module};
use crate::pattern::pattern;

// The same in `OpenCL.DebugInfo.100` and `NonSemantic.Shader.DebugInfo.100`, which alone has the second.
const DEBUG_SOURCE: u32 = 35;
const DEBUG_SOURCE_CONTINUED: u32 = 102;
/// Generated source may be one endless line.
const MAX_CHARS: usize = 160;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// Empty where the compiler had no name for it.
    pub file: String,
    pub line: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.file.as_str() {
            "" => write!(out, "line {}", self.line),
            file => write!(out, "{file}:{}", self.line),
        }
    }
}

struct SourceFile {
    name: String,
    /// Bytes, since a piece may end inside a character.
    text: Vec<u8>,
}

/// The text of each place. It is `None` if the module lacks it, or if `#line` gives two different lines that number.
pub fn texts_of(module: &Module, places: &[&Place]) -> Vec<Option<String>> {
    if places.is_empty() {
        return Vec::new();
    }
    let mut found = vec![BTreeSet::new(); places.len()];
    for source in source_files(module) {
        for_each_line(&source.name, &String::from_utf8_lossy(&source.text), |file, number, text| {
            if let Some(position) = places.iter().position(|place| place.line == number && place.file == file) {
                found[position].insert(shortened(text));
            }
        });
    }
    found.into_iter().map(|mut texts| texts.pop_first().filter(|_| texts.is_empty())).collect()
}

fn source_files(module: &Module) -> Vec<SourceFile> {
    let bytes = |holder: &Instruction| holder.texts().next().map(|text| text.bytes).unwrap_or_default();
    let (mut strings, mut debug_sets) = (FxHashMap::<Id, &Instruction>::default(), FxHashSet::default());
    let mut files: Vec<SourceFile> = Vec::new();
    for instruction in module.instructions.iter().take_while(|each| each.op != Op::Function) {
        let words: Vec<u32> = instruction.operand_words().take(4).collect();
        let string = |id: Option<&Id>| id.and_then(|id| strings.get(id)).map(|it| bytes(it)).unwrap_or_default();
        let is_record = instruction.is_extended() && words.first().is_some_and(|set| debug_sets.contains(set));
        let (name, text) = match (instruction.op, words.get(1)) {
            (Op::Source, _) => (Some(string(words.get(2))), bytes(instruction)),
            (Op::SourceContinued, _) => (None, bytes(instruction)),
            (_, Some(&DEBUG_SOURCE)) if is_record => (Some(string(words.get(2))), string(words.get(3))),
            (_, Some(&DEBUG_SOURCE_CONTINUED)) if is_record => (None, string(words.get(2))),
            (Op::String, _) => {
                strings.extend(instruction.id.map(|id| (id, instruction)));
                continue;
            }
            (Op::ExtInstImport, _) if instruction.first_text().contains("DebugInfo") => {
                debug_sets.extend(instruction.id);
                continue;
            }
            _ => continue,
        };
        match (name, files.last_mut()) {
            (Some(name), _) => files.push(SourceFile { name: String::from_utf8_lossy(&name).into_owned(), text }),
            (None, Some(continued)) => continued.text.extend(text),
            (None, None) => {}
        }
    }
    files
}

/// Visits the lines that can hold code, with the file and number that `#line` directives give them.
fn for_each_line(name: &str, text: &str, mut visit: impl FnMut(&str, u32, &str)) {
    pattern!(DIRECTIVE, r#"^#\s*(?:line\s+)?([0-9]+)(?:\s+"(.*)")?"#);
    let (mut file, mut number) = (name.to_owned(), 1u32);
    for line in text.lines().map(|line| line.trim_start_matches('\u{FEFF}').trim()) {
        if line.starts_with('#')
            && let Some(directive) = DIRECTIVE.captures(line)
        {
            number = directive[1].parse().unwrap_or(0);
            if let Some(other) = directive.get(2) {
                file = other.as_str().replace(r"\\", r"\");
            }
            continue;
        }
        // glslang puts comments of its own before the source, and then starts again at `#line 1`.
        if !line.is_empty() && !line.starts_with("//") {
            visit(&file, number, line);
        }
        number = number.saturating_add(1);
    }
}

fn shortened(line: &str) -> String {
    match line.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{} ...", &line[..end]),
        None => line.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cancel::Cancel;
    use crate::module::Version;
    use crate::tools::assembler::Assembler;

    fn text_at(sources: &str, file: &str, line: u32) -> Option<String> {
        let module = format!(
            r#"OpCapability Shader OpExtension "SPV_KHR_non_semantic_info"
            %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100" OpMemoryModel Logical GLSL450
            %name = OpString "a.hlsl" {sources}"#
        );
        let module = Assembler::default().assemble(&module, Version::OLDEST, &Cancel::default()).unwrap().ok().unwrap();
        texts_of(&Module::parse(&module).unwrap(), &[&Place { file: file.to_owned(), line }]).remove(0)
    }

    #[test]
    fn a_line_may_be_split_over_continuations() {
        let plain = "OpSource HLSL 600 %name \"one\r\n  t\" OpSourceContinued \"wo\r\nthree\"";
        assert_eq!(text_at(plain, "a.hlsl", 2).unwrap(), "two");
        let records = "%start = OpString \"one\nt\" %rest = OpString \"wo\" %void = OpTypeVoid
            %source = OpExtInst %void %debug DebugSource %name %start
            %more = OpExtInst %void %debug DebugSourceContinued %rest";
        assert_eq!(text_at(records, "a.hlsl", 2).unwrap(), "two");
    }

    #[test]
    fn directives_renumber_and_rename_and_a_doubtful_line_has_no_text() {
        let source = "OpSource HLSL 600 %name \"// tool\n#line 1\none\ntwo\n# line 7 \\\"b.h\\\"\nseven\n\
                      #line 2 \\\"a.hlsl\\\"\nother\"";
        assert_eq!(text_at(source, "a.hlsl", 1).unwrap(), "one");
        assert_eq!(text_at(source, "b.h", 7).unwrap(), "seven");
        assert_eq!(text_at(source, "a.hlsl", 2), None);
        assert_eq!(text_at(source, "a.hlsl", 7), None);
    }
}
