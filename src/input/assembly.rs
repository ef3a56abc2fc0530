//! Turns the lines of a module into words, with the real `spirv-as`.

use anyhow::{Result, anyhow};

use super::finder::Span;
use super::lines::Line;
use super::statement::{Quoting, Statement, ends_literal};
use super::{ByteOrder, Input};
use crate::pattern::pattern;
use crate::tools::assembler::{self, Rejection, Version};

/// A module's text with nothing around it.
pub struct Assembly {
    text: String,
    /// The line in the user's file of each line that the assembler counts.
    line_numbers: Vec<usize>,
    stated_version: Option<Version>,
    ends_inside_function: bool,
}

impl Assembly {
    pub fn cut(lines: &[Line], span: &Span) -> Self {
        pattern!(VERSION, r"^\s*;\s*Version:\s*(\d+)\.(\d+)");

        let lines = &lines[span.lines.clone()];
        let indent = indent(lines, span);
        // Where line ends were turned into CRLF, those inside strings were too.
        let is_crlf = lines[0].text.ends_with('\r');
        let (mut text, mut line_numbers, mut stated_version) = (String::new(), Vec::new(), None);
        let mut quoting = Quoting::default();
        for (index, line) in lines.iter().enumerate() {
            let whole = line.text.strip_suffix('\r').filter(|_| is_crlf).unwrap_or(&line.text);
            let body = if quoting.in_string {
                span.frame.string_body(whole).map_or(whole, |body| dedent(body, indent))
            } else {
                line_numbers.push(line.number);
                let body = span.frame.body(whole);
                let body = body.get(if index == 0 { span.lead_in } else { 0 }..).unwrap_or(body);
                let version = VERSION.captures(body);
                stated_version = stated_version.or_else(|| {
                    version.and_then(|version| Some(Version(version[1].parse().ok()?, version[2].parse().ok()?)))
                });
                if ends_literal(body) { "OpFunctionEnd" } else { body }
            };
            text += &quoting.pass(body);
            text.push('\n');
        }
        Self { text, line_numbers, stated_version, ends_inside_function: span.ends_inside_function }
    }

    pub fn assemble(&self, is_valid: &dyn Fn(&[u8]) -> bool) -> Result<Input> {
        let (module, note) = match self.stated_version {
            Some(version) => self.assemble_under(version)?,
            None => {
                let (module, choice) = self.assemble_under_any_version(is_valid)?;
                (module, Some(format!("the assembly has no `; Version:` comment; taking SPIR-V {choice}")))
            }
        };
        let cut_short = self.ends_inside_function.then(|| "the assembly ends inside a function; is it whole?".into());
        Ok(Input { module, order: ByteOrder::Little, notes: note.into_iter().chain(cut_short).collect() })
    }

    /// An opcode that is too new for the module's version may be the very bug, so it is kept.
    fn assemble_under(&self, version: Version) -> Result<(Vec<u8>, Option<String>)> {
        if let Ok(module) = assembler::assemble(&self.text, version)? {
            return Ok((module, None));
        }
        let mut module = self.assemble_under_newest()?;
        version.stamp(&mut module);
        let note = format!("the assembly has instructions newer than its `; Version: {version}`, which is kept");
        Ok((module, Some(note)))
    }

    fn assemble_under_any_version(&self, is_valid: &dyn Fn(&[u8]) -> bool) -> Result<(Vec<u8>, String)> {
        for version in Version::all() {
            if let Some(module) = assembler::assemble(&self.text, version)?.ok().filter(|module| is_valid(module)) {
                return Ok((module, format!("{version}, the lowest under which it is valid")));
            }
        }
        let choice = format!("{}, as spirv-as does, since no version is known to make it valid", Version::NEWEST);
        Ok((self.assemble_under_newest()?, choice))
    }

    fn assemble_under_newest(&self) -> Result<Vec<u8>> {
        assembler::assemble(&self.text, Version::NEWEST)?.map_err(|rejection| self.blame(rejection))
    }

    fn blame(&self, Rejection { line, message }: Rejection) -> anyhow::Error {
        let Some(line) = line else { return anyhow!("{message}") };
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
fn indent(lines: &[Line], span: &Span) -> usize {
    // A disassembler indents instructions by itself, but never its header comment.
    let has_header = lines.iter().take(8).any(|line| line.text.contains("; SPIR-V"));
    if span.frame.left.is_empty() && !has_header {
        return 0;
    }
    let bodies = lines.iter().filter_map(|line| span.frame.string_body(&line.text));
    let widths = bodies.filter_map(|body| body.chars().position(|c| !c.is_whitespace()));
    widths.min().unwrap_or(0)
}

fn dedent(text: &str, width: usize) -> &str {
    let spaces = text.chars().take(width).take_while(|&c| c.is_whitespace() && c != '\r');
    &text[spaces.map(char::len_utf8).sum::<usize>()..]
}
