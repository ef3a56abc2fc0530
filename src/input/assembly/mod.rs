//! Assembly within a text: its lines are found, and then turned into words by the real `spirv-as`.

mod finder;
mod preamble;
mod statement;

use anyhow::{Result, anyhow};

use super::binary::ByteOrder;
use super::lines::TextLine;
use super::reading::{Input, Reading};
use crate::module::Version;
use crate::pattern::pattern;
use crate::tools::assembler::{Assembler, AssemblerRejection};
use finder::ModuleLines;
pub use finder::modules;
pub use statement::Statement;
use statement::{Quoting, ends_literal};

/// A module's text with nothing around it.
pub struct Assembly {
    text: String,
    /// The line in the user's file of each line that the assembler counts.
    line_numbers: Vec<usize>,
    stated_version: Option<Version>,
    ends_inside_function: bool,
    written: Option<WrittenLines>,
}

/// The lines from the first instruction of a module to its last, where they have no margin.
pub struct WrittenLines {
    /// In the user's file, as is `last`.
    pub first: usize,
    pub last: usize,
    /// All of them, with nothing between.
    pub text: String,
    /// Whether the first line starts with other text, such as the opening of a literal.
    pub has_lead_in: bool,
    /// Whether the last line ends with other text.
    pub has_lead_out: bool,
}

impl WrittenLines {
    fn of(lines: &[TextLine], span: &ModuleLines) -> Option<Self> {
        let has_lead_in = span.lead_in > 0;
        let comments = lines.iter().take_while(|line| Statement::of(&line.text) == Statement::Empty).count();
        let lines = &lines[comments..];
        let (first, last) = (lines.first()?, lines.last()?);
        if !span.margins.left.is_empty() {
            return None;
        }
        let text = lines.iter().map(|line| &*line.text).collect();
        Some(Self { first: first.number, last: last.number, text, has_lead_in, has_lead_out: ends_literal(&last.text) })
    }
}

/// A module, and what there is to say about its version.
struct Assembled {
    module: Vec<u8>,
    note: Option<String>,
}

impl Assembly {
    pub fn cut(lines: &[TextLine], span: &ModuleLines) -> Self {
        pattern!(VERSION, r"^\s*;\s*Version:\s*(\d+\.\d+)");

        let lines = &lines[span.lines.clone()];
        let indent = indent(lines, span);
        // Where line ends were turned into CRLF, those inside strings were too.
        let is_crlf = lines[0].text.ends_with('\r');
        let (mut text, mut line_numbers, mut stated_version) = (String::new(), Vec::new(), None);
        let mut quoting = Quoting::default();
        for (index, line) in lines.iter().enumerate() {
            let whole = if is_crlf { line.text.strip_suffix('\r').unwrap_or(&line.text) } else { &line.text };
            let body = if quoting.in_string {
                span.margins.string_body(whole).map_or(whole, |body| dedent(body, indent))
            } else {
                line_numbers.push(line.number);
                let body = span.margins.body(whole);
                let body = body.get(if index == 0 { span.lead_in } else { 0 }..).unwrap_or(body);
                if stated_version.is_none() {
                    stated_version = VERSION.captures(body).and_then(|version| version[1].parse().ok());
                }
                if ends_literal(body) { "OpFunctionEnd" } else { body }
            };
            text += &quoting.pass(body);
            text.push('\n');
        }
        let written = WrittenLines::of(lines, span);
        Self { text, line_numbers, stated_version, ends_inside_function: span.ends_inside_function, written }
    }

    /// The line in the user's file of the first instruction.
    pub fn first_line(&self) -> usize {
        self.line_numbers[self.instruction_lines().next().unwrap_or(0)]
    }

    pub fn written(&self) -> Option<&WrittenLines> {
        self.written.as_ref()
    }

    pub fn assemble(&self, assembler: &Assembler, reading: &Reading) -> Result<Input> {
        let Assembled { module, note } = match (reading.version, self.stated_version) {
            (Some(chosen), _) => self.under(chosen, assembler, reading)?,
            (None, Some(stated)) => self.under_stated_or_target(stated, assembler, reading)?,
            (None, None) => self.under_lowest_valid(assembler, reading)?,
        };
        let mut notes = Vec::from_iter(note);
        if self.ends_inside_function {
            notes.push("the assembly ends inside a function; is it whole?".to_owned());
        }
        Ok(Input { module, order: ByteOrder::Little, notes, script: None })
    }

    /// An opcode that is too new for the module's version may be the very bug, so it is kept.
    fn under(&self, version: Version, assembler: &Assembler, reading: &Reading) -> Result<Assembled> {
        if let Ok(module) = assembler.assemble(&self.text, version, reading.cancel)? {
            return Ok(Assembled { module, note: None });
        }
        let mut module = self.under_newest(assembler, reading)?;
        version.stamp(&mut module);
        let note = format!("the assembly has instructions newer than its version, {version}, which is kept");
        Ok(Assembled { module, note: Some(note) })
    }

    /// A comment goes stale when people edit the text below it.
    fn under_stated_or_target(&self, stated: Version, assembler: &Assembler, reading: &Reading) -> Result<Assembled> {
        let as_stated = self.under(stated, assembler, reading)?;
        if let Some(target) = reading.version_of_target()
            && target != stated
            && !(reading.is_valid)(&as_stated.module)?
            && let Some(module) = self.valid_under(target, assembler, reading)?
        {
            let note = format!(
                "--target-env rejects the assembly as SPIR-V {stated}, which its comment states; taking SPIR-V {target}"
            );
            return Ok(Assembled { module, note: Some(note) });
        }
        Ok(as_stated)
    }

    fn under_lowest_valid(&self, assembler: &Assembler, reading: &Reading) -> Result<Assembled> {
        let note = |choice| Some(format!("the assembly has no `; Version:` comment; taking SPIR-V {choice}"));
        for version in Version::all() {
            if let Some(module) = self.valid_under(version, assembler, reading)? {
                return Ok(Assembled { module, note: note(format!("{version}, the lowest under which it is valid")) });
            }
        }
        let choice = format!("{}, as spirv-as does, since no version is known to make it valid", Version::NEWEST);
        Ok(Assembled { module: self.under_newest(assembler, reading)?, note: note(choice) })
    }

    fn valid_under(&self, version: Version, assembler: &Assembler, reading: &Reading) -> Result<Option<Vec<u8>>> {
        Ok(match assembler.assemble(&self.text, version, reading.cancel)? {
            Ok(module) if (reading.is_valid)(&module)? => Some(module),
            _ => None,
        })
    }

    fn under_newest(&self, assembler: &Assembler, reading: &Reading) -> Result<Vec<u8>> {
        assembler.assemble(&self.text, Version::NEWEST, reading.cancel)?.map_err(|rejection| self.blame(rejection))
    }

    fn blame(&self, AssemblerRejection { position, message }: AssemblerRejection) -> anyhow::Error {
        let Some(line) = position else { return anyhow!("{message}") };
        let mut index = line.clamp(1, self.line_numbers.len()) - 1;
        // The assembler misses an operand only when it meets what follows.
        if message.contains("found the next instruction") || message.contains("found the end of the stream") {
            let before = line.saturating_sub(1).min(self.line_numbers.len());
            index = self.instruction_lines().take_while(|&index| index < before).last().unwrap_or(index);
        }
        let message: String = message.trim_end_matches('.').chars().take(200).collect();
        anyhow!(
            "line {}: {message}. Mend that line, or delete it if it is no part of the module",
            self.line_numbers[index]
        )
    }

    /// The indices, as the assembler counts lines, of those that hold an instruction.
    fn instruction_lines(&self) -> impl Iterator<Item = usize> {
        let mut quoting = Quoting::default();
        let counted = self.text.split('\n').filter(move |line| {
            let is_counted = !quoting.in_string;
            quoting.pass(line);
            is_counted
        });
        counted.enumerate().filter(|(_, line)| Statement::of(line).is_instruction()).map(|(index, _)| index)
    }
}

/// The white space that all lines share after their margin, which is no part of a string that runs over several.
fn indent(lines: &[TextLine], span: &ModuleLines) -> usize {
    // A disassembler indents instructions by itself, but never its header comment.
    let has_header = lines.iter().take(8).any(|line| line.text.contains("; SPIR-V"));
    if span.margins.left.is_empty() && !has_header {
        return 0;
    }
    let bodies = lines.iter().filter_map(|line| span.margins.string_body(&line.text));
    let widths = bodies.filter_map(|body| body.chars().position(|c| !c.is_whitespace()));
    widths.min().unwrap_or(0)
}

fn dedent(text: &str, width: usize) -> &str {
    let spaces = text.chars().take(width).take_while(|&c| c.is_whitespace() && c != '\r');
    &text[spaces.map(char::len_utf8).sum::<usize>()..]
}
