//! Where each module of assembly starts and ends in a text.
//!
//! A module is found by an instruction of its preamble, which also shows the margins of its lines. From there it
//! reaches up to its first capability and down to its last function. Every line between belongs to it, so that the
//! assembler reports a broken one.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::lines::Line;
use super::margin::Margin;
use super::statement::{Frame, Quoting, Statement, ends_literal};
use crate::pattern::pattern;

/// How many other lines may stand between a capability and the memory model of its module.
const PREAMBLE_REACH: usize = 32;

pattern!(HEADER, r"; SPIR-V\s*$");

/// The lines of one module.
pub struct Span {
    /// Indices into the lines that were searched.
    pub lines: Range<usize>,
    pub frame: Frame,
    /// Bytes before the first instruction on its line, such as `const char *text = R"(`.
    pub lead_in: usize,
    pub has_function: bool,
    pub ends_inside_function: bool,
}

/// A line that shows that a module is there, with the lines above it that belong to that module.
struct Start {
    anchor: usize,
    span: Span,
    /// With both a capability and a memory model, it cannot be a misplaced line of the module above.
    is_certain: bool,
}

pub fn modules(lines: &[Line]) -> Vec<Span> {
    let mut starts: Vec<Start> = Vec::new();
    for (anchor, frame) in anchors(lines) {
        let floor = starts.last().map_or(0, |previous| previous.anchor + 1);
        starts.push(reach_up(lines, floor, anchor, frame));
    }
    let edges: Vec<(usize, bool)> = starts.iter().map(|start| (start.span.lines.start, start.is_certain)).collect();
    let mut spans: Vec<Span> = Vec::new();
    for (index, mut start) in starts.into_iter().enumerate() {
        if spans.last().is_none_or(|previous| previous.lines.end <= start.anchor) {
            let instructions = reach_down(lines, &mut start.span, start.anchor, &edges[index + 1..]);
            // One instruction alone is a mention.
            if instructions > 1 || start.is_certain || HEADER.is_match(&lines[start.span.lines.start].text) {
                spans.push(start.span);
            }
        }
    }
    spans
}

/// Each memory model; failing that a capability or a header comment; failing those the text's first line.
fn anchors(lines: &[Line]) -> Vec<(usize, Frame)> {
    pattern!(MODEL, r"OpMemoryModel\s+\w+\s+\w+");
    pattern!(OPENING, r"Op(Capability|MemoryModel)\s+\w|; SPIR-V\s*$");
    let mut anchors: Vec<(usize, Frame)> = Vec::new();
    // How far up the preamble of the last anchor may reach, and whether that anchor is a memory model.
    let (mut covered_from, mut is_above_model) = (usize::MAX, false);
    for (index, line) in lines.iter().enumerate().rev() {
        let Some(opening) = OPENING.find(&line.text) else { continue };
        if line.text[..opening.start()].trim_start().starts_with(';') {
            continue;
        }
        let left = Margin::like(&line.text[..opening.start()]);
        let right = MODEL.find(&line.text).map(|model| &line.text[model.end()..]);
        let is_alike = anchors.last().is_some_and(|(_, frame)| frame.left == left);
        if right.is_some() || index < covered_from || !(is_above_model || is_alike) {
            is_above_model = right.is_some();
            let right = right.filter(|right| Statement::of(right) == Statement::Foreign).unwrap_or_default();
            anchors.push((index, Frame { left, right: Margin::like(right) }));
        }
        covered_from = index.saturating_sub(PREAMBLE_REACH);
    }
    anchors.reverse();
    if anchors.is_empty() {
        let first = lines.iter().position(|line| Statement::of(&line.text) != Statement::Empty);
        let first = first.filter(|&first| Statement::of(&lines[first].text).is_instruction());
        anchors.extend(first.map(|first| (first, Frame::default())));
    }
    anchors
}

fn reach_up(lines: &[Line], floor: usize, anchor: usize, frame: Frame) -> Start {
    pattern!(LED_IN, r"OpCapability \w+\s*$");
    pattern!(PREAMBLE, r"^\s*(OpCapability|OpExtension|%\S+ = OpExtInstImport|; Schema:) ");
    let body = |index: usize| frame.body(&lines[index].text);
    let (mut first, mut lead_in) = (anchor, 0);
    let mut has_capability = body(anchor).contains("OpCapability");
    // An error often quotes an instruction just above the module. These tell it from the module's own.
    let mut seen = FxHashSet::from_iter([body(anchor).trim()]);
    let mut first_below_quote = None;
    let mut starts_block = floor == 0;
    for index in (floor..anchor).rev() {
        let text = body(index);
        if HEADER.is_match(body(first)) {
            starts_block = true;
            break;
        }
        match Statement::of(text) {
            Statement::Empty => {}
            Statement::Instruction { opcode, .. } if opcode != "OpFunctionEnd" => {
                if has_capability && !PREAMBLE.is_match(text) && is_known(opcode) {
                    first_below_quote.get_or_insert(first);
                }
                has_capability |= opcode == "OpCapability";
                seen.insert(text.trim());
            }
            statement => {
                let above = (index > floor).then(|| body(index - 1));
                let is_inside = above.is_some_and(|above| PREAMBLE.is_match(above) && !seen.contains(above.trim()));
                starts_block = statement == Statement::Fence;
                if let Some(found) = LED_IN.find(text).filter(|found| !seen.contains(found.as_str().trim())) {
                    (first, lead_in, has_capability) = (index, found.start(), true);
                    break;
                } else if statement != Statement::Foreign || !is_inside {
                    // A module starts with a capability: where none was seen, this line was it.
                    if statement == Statement::Foreign && !has_capability && body(anchor).contains("OpMemoryModel") {
                        first = index;
                    }
                    break;
                }
            }
        }
        first = index;
    }
    if let Some(below) = first_below_quote.filter(|_| !starts_block) {
        (first, lead_in) = (below, 0);
    }
    let is_certain = has_capability && body(anchor).contains("OpMemoryModel");
    let span = Span { lines: first..anchor + 1, frame, lead_in, has_function: false, ends_inside_function: false };
    Start { anchor, span, is_certain }
}

fn is_known(opcode: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| rspirv::grammar::INSTRUCTION_TABLE.iter().map(|instruction| instruction.opname).collect());
    opcode.strip_prefix("Op").is_some_and(|name| NAMES.contains(name))
}

/// Moves the end of `span` down, and counts its instructions from `anchor` on.
/// `later` has the first line of each later module, and whether that module is certain.
fn reach_down(lines: &[Line], span: &mut Span, anchor: usize, mut later: &[(usize, bool)]) -> usize {
    let mut module = Outline::default();
    let mut quoting = Quoting::default();
    // The foreign lines since the last instruction: the first, and how many.
    let mut gap: Option<(usize, usize)> = None;
    for (index, line) in lines.iter().enumerate().skip(anchor) {
        if let [(first, is_certain), rest @ ..] = later
            && *first <= index
        {
            if !quoting.in_string && (*is_certain || gap.is_some() || module.is_closed()) {
                break;
            }
            later = rest;
        }
        if quoting.in_string {
            quoting.pass(span.frame.string_body(&line.text).unwrap_or(&line.text));
            span.lines.end = index + 1;
            continue;
        }
        let body = span.frame.body(&line.text);
        match Statement::of(body) {
            Statement::Empty => {}
            Statement::Fence => break,
            Statement::Foreign => gap.get_or_insert((index, 0)).1 += 1,
            Statement::Instruction { result, opcode } => {
                if gap.is_some_and(|(_, length)| !module.goes_on(&lines[index..], &span.frame, length)) {
                    break;
                }
                module.add(body, result, opcode);
                (span.lines.end, gap) = (index + 1, None);
                if ends_literal(body) {
                    break;
                }
                quoting.pass(body);
            }
        }
    }
    if let Some((first, _)) = gap.filter(|_| module.in_function) {
        span.lines.end = first + 1;
    }
    (span.has_function, span.ends_inside_function) = (module.has_function, module.in_function);
    module.instructions
}

/// What is known of a module from its lines so far.
#[derive(Default)]
struct Outline<'a> {
    instructions: usize,
    has_function: bool,
    in_function: bool,
    defined: FxHashSet<&'a str>,
    mentioned: FxHashSet<&'a str>,
}

impl<'a> Outline<'a> {
    fn add(&mut self, body: &'a str, result: Option<&'a str>, opcode: &str) {
        self.instructions += 1;
        self.defined.extend(result);
        self.mentioned.extend(body.split_whitespace().filter(|word| word.starts_with('%')));
        match opcode {
            "OpFunction" | "OpLabel" => (self.has_function, self.in_function) = (true, true),
            "OpFunctionEnd" => self.in_function = false,
            _ => {}
        }
    }

    fn is_closed(&self) -> bool {
        self.has_function && !self.in_function
    }

    /// Whether the instructions after `gap` foreign lines are more of this module, and no excerpt of it or of another.
    fn goes_on(&self, lines: &[Line], frame: &Frame, gap: usize) -> bool {
        let statements = lines.iter().map(|line| Statement::of(frame.body(&line.text)));
        let mut run = statements.take_while(|statement| statement.is_instruction() || *statement == Statement::Empty);
        let definition = run.find_map(|statement| match statement {
            Statement::Instruction { result, opcode } => Some((result?, opcode)),
            _ => None,
        });
        let Some((id, opcode)) = definition else { return !self.is_closed() };
        let starts_function = matches!(opcode, "OpFunction" | "OpFunctionParameter" | "OpLabel");
        !self.defined.contains(id)
            && (!self.is_closed() || starts_function && (gap == 1 || self.mentioned.contains(id)))
    }
}
