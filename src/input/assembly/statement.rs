//! What one line of text is to the assembler, once the margins around it are off.

use crate::input::margin::Margin;
use crate::pattern::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statement<'a> {
    /// Blank, or a comment.
    Empty,
    /// Shaped like an instruction, though it may be a broken one.
    Instruction { result: Option<&'a str>, opcode: &'a str },
    /// The edge of a code block or of a raw string literal.
    Fence,
    /// Prose, log output, or operands that were wrapped.
    Foreign,
}

impl<'a> Statement<'a> {
    pub fn of(text: &'a str) -> Self {
        pattern!(FENCE, r##"^(```|~~~|\)\w*"|"""|'''|"#*[;,)]|</|\{code|\{noformat)|(R"\w*\(|"""|'''|r#+")$"##);
        let text = text.trim();
        if text.is_empty() || text.starts_with(';') {
            return Self::Empty;
        }
        if let Some((result, rest)) = text.split_once('=').filter(|_| text.starts_with('%'))
            && !result.trim_end().contains(char::is_whitespace)
        {
            let opcode = rest.split_whitespace().next().unwrap_or_default();
            return Self::Instruction { result: Some(result.trim_end()), opcode };
        }
        let operands = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '!');
        let opcode = &text[..text.len() - operands.len()];
        let is_opcode = matches!(opcode.as_bytes(), [b'O', b'p', b'A'..=b'Z', ..] | [b'!', b'0'..=b'9', ..]);
        // A sentence about an opcode goes on in lower case or with punctuation.
        let is_prose = operands.trim_start().starts_with(|c: char| c.is_lowercase() || ".,:?-".contains(c));
        match (is_opcode && !is_prose, FENCE.is_match(text)) {
            (true, _) => Self::Instruction { result: None, opcode },
            (false, true) => Self::Fence,
            (false, false) => Self::Foreign,
        }
    }

    pub fn is_instruction(self) -> bool {
        matches!(self, Self::Instruction { .. })
    }
}

/// Whether a line is a module's last, with the end of a literal or a code block right after it.
pub fn ends_literal(text: &str) -> bool {
    let rest = text.trim_start().strip_prefix("OpFunctionEnd");
    let rest = rest.unwrap_or_default().trim_start();
    rest.starts_with([')', ']', '}', '"', '\'', '`', '<']) && !starts_remark(rest)
}

/// Whether `text` starts with a mark that people put between an instruction and what they say about it.
/// What could stand for an operand is none: a further id, `...`, or a template's `<id>` or `#{id}`.
fn starts_remark(text: &str) -> bool {
    pattern!(MARK, r"^(#($|[^{])|//|/\*([^*]|\*[^/])*(\*/\s*)?$|<[-=~—]|<<|[-=]+>|--|\^|\*\*|\([A-Za-z]|[—←⇐⟵⬅👈])");
    MARK.is_match(text)
}

/// The margins on both sides of a module's lines.
#[derive(Default)]
pub struct Margins {
    pub left: Margin,
    pub right: Margin,
}

impl Margins {
    /// A line that starts a statement. It may lack the margin, as after the first line of a log message.
    pub fn body<'a>(&self, line: &'a str) -> &'a str {
        pattern!(INSTRUCTION, r"\s+(%\S+ = +)?Op[A-Z]");
        let bare = Statement::of(line);
        if self.left.is_empty() || bare.is_instruction() || bare == Statement::Empty {
            return self.right.strip_suffix(line).unwrap_or(line);
        }
        let body = self.left.strip_prefix(line).or_else(|| {
            let (margin, body) = line.split_at(INSTRUCTION.find(line)?.start());
            self.left.resembles(margin).then_some(body)
        });
        body.map_or(line, |body| self.right.strip_suffix(body).unwrap_or(body))
    }

    /// A line that goes on with a string, if it has the margin.
    pub fn string_body<'a>(&self, line: &'a str) -> Option<&'a str> {
        self.left.strip_prefix(line).map(|body| self.right.strip_suffix(body).unwrap_or(body))
    }
}

/// Follows strings through assembly, as the assembler does.
#[derive(Default)]
pub struct Quoting {
    pub in_string: bool,
}

impl Quoting {
    /// Goes over one line, and gives it without its comment or remark, and with plain spaces between its operands:
    /// mail and web pages put others there.
    pub fn pass(&mut self, line: &str) -> String {
        let mut plain = String::with_capacity(line.len());
        let (mut is_escaped, mut has_code) = (false, false);
        for (offset, c) in line.char_indices() {
            let is_outside = !self.in_string && !is_escaped;
            // A line that is nothing but a remark may stand for code that was cut out, so the assembler gets it.
            let may_start_remark = has_code && plain.ends_with(' ') && !c.is_ascii_alphanumeric() && c != '%';
            if is_outside && (c == ';' || (may_start_remark && starts_remark(&line[offset..]))) {
                break;
            }
            if c == '"' && !is_escaped {
                self.in_string = !self.in_string;
            }
            is_escaped = c == '\\' && !is_escaped;
            let is_space = c.is_whitespace() || matches!(c, '\u{200B}' | '\u{FEFF}');
            has_code |= !is_space;
            plain.push(if is_space && !self.in_string { ' ' } else { c });
        }
        plain
    }
}
