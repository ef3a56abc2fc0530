//! Where each module of assembly starts and ends in a text.
//!
//! A module is found by an instruction of its preamble, which also shows the margins of its lines. From there it
//! reaches up to its first capability and down to its last function. Every line between belongs to it, so that the
//! assembler reports a broken one.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::preamble::{is_header_comment, reach_up};
use super::statement::{Margins, Quoting, Statement, ends_literal};
use crate::input::lines::TextLine;
use crate::input::margin::Margin;
use crate::pattern::pattern;

/// How many other lines may stand between a capability and the memory model of its module.
const PREAMBLE_REACH: usize = 32;

/// The lines of one module.
pub struct ModuleLines {
    /// Indices into the lines that were searched.
    pub lines: Range<usize>,
    pub margins: Margins,
    /// Bytes before the first instruction on its line, such as `const char *text = R"(`.
    pub lead_in: usize,
    pub has_function: bool,
    pub ends_inside_function: bool,
}

/// A line that shows that a module is there, and the margins that it has.
struct AnchorLine {
    index: usize,
    margins: Margins,
}

/// The line at which a module may start.
#[derive(Clone, Copy)]
struct PossibleStart {
    first: usize,
    /// With both a capability and a memory model, it cannot be a misplaced line of the module above.
    is_certain: bool,
}

pub fn modules(lines: &[TextLine]) -> Vec<ModuleLines> {
    let anchors = anchors(lines);
    let mut tops = Vec::new();
    let mut starts = Vec::new();
    let mut floor = 0;
    for anchor in &anchors {
        let top = reach_up(lines, floor, anchor.index, &anchor.margins);
        let has_model = anchor.margins.body(&lines[anchor.index].text).contains("OpMemoryModel");
        starts.push(PossibleStart { first: top.first, is_certain: top.has_capability && has_model });
        tops.push(top);
        floor = anchor.index + 1;
    }
    let mut modules: Vec<ModuleLines> = Vec::new();
    for (number, (anchor, top)) in anchors.into_iter().zip(tops).enumerate() {
        if modules.last().is_some_and(|previous| previous.lines.end > anchor.index) {
            continue;
        }
        let mut module = ModuleLines {
            lines: top.first..anchor.index + 1,
            margins: anchor.margins,
            lead_in: top.lead_in,
            has_function: false,
            ends_inside_function: false,
        };
        let instructions = reach_down(lines, &mut module, anchor.index, &starts[number + 1..]);
        // One instruction alone is a mention.
        if instructions > 1 || starts[number].is_certain || is_header_comment(&lines[top.first].text) {
            modules.push(module);
        }
    }
    modules
}

/// The line of each memory model. A module without one is found by a capability or a header comment, or else by an
/// instruction on the text's first line.
fn anchors(lines: &[TextLine]) -> Vec<AnchorLine> {
    pattern!(MODEL, r"OpMemoryModel\s+\w+\s+\w+");
    pattern!(OPENING, r"Op(Capability|MemoryModel)\s+\w|; SPIR-V\s*$");
    let mut anchors: Vec<AnchorLine> = Vec::new();
    // How far up the preamble of the last anchor may reach, and whether that anchor is a memory model.
    let (mut covered_from, mut is_above_model) = (usize::MAX, false);
    for (index, line) in lines.iter().enumerate().rev() {
        let Some(opening) = OPENING.find(&line.text) else { continue };
        if line.text[..opening.start()].trim_start().starts_with(';') {
            continue;
        }
        let left = Margin::like(&line.text[..opening.start()]);
        let right = MODEL.find(&line.text).map(|model| &line.text[model.end()..]);
        let is_alike = anchors.last().is_some_and(|below| below.margins.left == left);
        if right.is_some() || index < covered_from || !(is_above_model || is_alike) {
            is_above_model = right.is_some();
            let right = right.filter(|right| Statement::of(right) == Statement::Foreign).unwrap_or_default();
            anchors.push(AnchorLine { index, margins: Margins { left, right: Margin::like(right) } });
        }
        covered_from = index.saturating_sub(PREAMBLE_REACH);
    }
    anchors.reverse();
    if anchors.is_empty() {
        let first = lines.iter().position(|line| Statement::of(&line.text) != Statement::Empty);
        let first = first.filter(|&first| Statement::of(&lines[first].text).is_instruction());
        anchors.extend(first.map(|index| AnchorLine { index, margins: Margins::default() }));
    }
    anchors
}

/// Moves the end of `span` down, and counts its instructions from `anchor` on.
fn reach_down(lines: &[TextLine], span: &mut ModuleLines, anchor: usize, mut later: &[PossibleStart]) -> usize {
    let mut module = ModuleOutline::default();
    let mut quoting = Quoting::default();
    // The indices of the foreign lines since the last instruction.
    let mut gap = Vec::new();
    for (index, line) in lines.iter().enumerate().skip(anchor) {
        if let [next, rest @ ..] = later
            && next.first <= index
        {
            if !quoting.in_string && (next.is_certain || !gap.is_empty() || module.is_closed()) {
                break;
            }
            later = rest;
        }
        if quoting.in_string {
            quoting.pass(span.margins.string_body(&line.text).unwrap_or(&line.text));
            span.lines.end = index + 1;
            continue;
        }
        let body = span.margins.body(&line.text);
        match Statement::of(body) {
            Statement::Empty => {}
            Statement::Fence => break,
            Statement::Foreign => gap.push(index),
            Statement::Instruction { result, opcode } => {
                if !gap.is_empty() && !module.goes_on(&lines[index..], &span.margins, gap.len()) {
                    break;
                }
                module.add(body, result, opcode);
                span.lines.end = index + 1;
                gap.clear();
                if ends_literal(body) {
                    break;
                }
                quoting.pass(body);
            }
        }
    }
    // A function cannot end in a foreign line, so that is a broken instruction.
    if module.in_function
        && let Some(first) = gap.first()
    {
        span.lines.end = first + 1;
    }
    (span.has_function, span.ends_inside_function) = (module.has_function, module.in_function);
    module.instructions
}

/// What is known of a module from its lines so far.
#[derive(Default)]
struct ModuleOutline<'a> {
    instructions: usize,
    has_function: bool,
    in_function: bool,
    defined: FxHashSet<&'a str>,
    mentioned: FxHashSet<&'a str>,
}

impl<'a> ModuleOutline<'a> {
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
    fn goes_on(&self, lines: &[TextLine], margins: &Margins, gap: usize) -> bool {
        let statements = lines.iter().map(|line| Statement::of(margins.body(&line.text)));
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
