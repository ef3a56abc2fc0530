//! The names within the modules of a test case, which a tool's messages may repeat.

use std::collections::HashSet;

use spirv::Op;

use crate::input::TestCase;
use crate::module::words::{HEADER_WORDS, LeadWord, RawInstructions, to_bytes, to_words};

#[derive(Debug, Default)]
pub struct ModuleNames(HashSet<String>);

impl ModuleNames {
    pub fn of(case: &TestCase) -> Self {
        let mut names = Self::default();
        for module in case.modules() {
            let body: Vec<u32> = to_words(module).skip(HEADER_WORDS).collect();
            for instruction in RawInstructions::new(&body) {
                let words_before_name = match Op::from_u32(LeadWord::of(instruction[0]).opcode.into()) {
                    Some(Op::Name) => 2,
                    Some(Op::MemberName | Op::EntryPoint) => 3,
                    Some(Op::Function) => break,
                    _ => continue,
                };
                let bytes = to_bytes(instruction.iter().copied().skip(words_before_name));
                names.add(String::from_utf8_lossy(&bytes).split('\0').next().unwrap_or_default());
            }
        }
        names
    }

    /// Adds a name, and its parts: tools cut `blend(vf4;` at the bracket, and spell `in.var.COLOR` with underscores.
    pub fn add(&mut self, name: &str) {
        let is_no_letter = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let before_parameters = name.split('(').next().unwrap_or(name);
        // What starts with `gl_` says which built-in is meant.
        if !name.starts_with("gl_") {
            self.0.extend([name, before_parameters].map(str::to_owned));
            self.0.insert(before_parameters.replace(is_no_letter, "_"));
        }
    }

    /// Whether `text`, which stands in quotes, names something of the module. What has no name is quoted as nothing.
    pub fn holds_quoted(&self, text: &str) -> bool {
        text.is_empty() || text == "main" || self.0.contains(text)
    }

    /// Whether `word`, within a sentence, names something of the module.
    ///
    /// A plain word such as `texture` may just as well be the tool's own, and so is not taken for a name.
    pub fn holds_unquoted(&self, word: &str) -> bool {
        let is_plain = word
            .chars()
            .enumerate()
            .all(|(place, it)| it.is_ascii_lowercase() || place == 0 && it.is_ascii_uppercase());
        word == "main" || (!is_plain && self.0.contains(word))
    }
}
