//! Picks from a tool's output the lines that tell one failure from another.
//!
//! Output holds *complaints*: a line that tells of an error, and the lines under it that explain it. Nothing says which
//! complaint is the cause, which is harmless and which is a wrapper's. So several are kept: too many make the result
//! larger, but too few make it wrong.

use std::borrow::Cow;

use super::generalizer::Varying;
use super::line::{self, Line};
use super::line_kind;
use super::line_pattern::is_space;
use super::module_names::ModuleNames;
use crate::pattern::pattern;
use crate::process::{Run, excerpt, without_colours};

/// So many different complaints are kept from the start of a stream. Its last one is kept too.
const FIRST_COMPLAINTS: usize = 3;
/// Of a flood of complaints, only so many from the start are looked at.
const COMPLAINTS_READ: usize = 64;
/// Of a long explanation, the first lines give the context and the last the innermost cause.
const FIRST_DETAILS: usize = 3;
const LAST_DETAILS: usize = 2;
/// An error of so few words, such as "error: compilation failed", is explained by the next line.
const VAGUE_WORDS: usize = 4;

pattern!(SEQUEL, r"(?i)^\s*(what\(\)|caused by|cause|reason)\b.*:");
pattern!(BACKTRACE, r"(?i)^\s*(stack )?(backtrace|trace|dump):$|^note: ");
// A list of such errors is a list of separate flaws in the module.
pattern!(PLACE_IN_MODULE, r"(?i)^error: (line )?[0-9]+(:[0-9]+)*: |^\S+\.spv\w*:[0-9]+");

/// Both streams of a run without their colour codes, the likelier place of an error first.
pub struct Printed<'a>([Cow<'a, str>; 2]);

impl<'a> Printed<'a> {
    pub fn by(run: &'a Run) -> Self {
        Self(run.streams().map(without_colours))
    }

    pub fn streams(&self) -> [&str; 2] {
        [&self.0[0], &self.0[1]]
    }

    /// For an error of ours: each stream that is not blank, on lines of its own.
    pub fn excerpts(&self) -> String {
        let named = [("standard output", &self.0[1]), ("standard error", &self.0[0])].into_iter();
        let shown = named.filter(|(_, text)| !text.trim().is_empty());
        let text: String = shown.map(|(name, text)| format!("\n  {name}:\n{}", excerpt(text))).collect();
        if text.is_empty() { "\n  It printed nothing.".to_owned() } else { text }
    }

    pub fn holds_all(&self, lines: &[Line]) -> bool {
        lines.iter().all(|line| self.0.iter().any(|stream| line.is_in(stream)))
    }

    pub fn is_blank(&self) -> bool {
        self.0.iter().all(|stream| stream.chars().all(is_space))
    }

    pub fn has_error(&self) -> bool {
        self.0.iter().any(|stream| stream.lines().any(line_kind::is_error))
    }

    /// The lines of the complaints that are worth keeping. There are some exactly if [`has_error`](Self::has_error).
    pub fn errors(&self, names: &ModuleNames) -> Vec<Line> {
        let [stderr, stdout] = self.streams().map(lines_of);
        let mut kept = choose(&complaints_in(&stderr), names);
        let mut on_stdout = complaints_in(&stdout);
        if !kept.is_empty() {
            // Standard output is then most likely the tool's product, in which any word may occur.
            on_stdout.retain(|complaint| line_kind::is_alarming(complaint.head));
        }
        kept.extend(choose(&on_stdout, names));
        without_repeats(kept)
    }

    /// The last line of standard error that is no aside.
    pub fn last_words(&self, names: &ModuleNames) -> Vec<Line> {
        let last = lines_of(&self.0[0]).into_iter().rfind(|line| line_kind::is_explanation(line));
        last.map(|line| Line::about(names, line)).into_iter().collect()
    }

    /// What to keep of a failed run in which no line looks like an error. It is nothing only if the run is blank.
    pub fn ends(&self, names: &ModuleNames) -> Vec<Line> {
        let [stderr, stdout] = self.streams().map(lines_of);
        let said: Vec<&str> = stderr.iter().copied().filter(|line| !line_kind::is_aside(line)).collect();
        let ends = match (said.first(), said.last()) {
            (Some(first), Some(last)) => vec![first, last],
            _ => stdout.last().or(stderr.last()).into_iter().collect(),
        };
        without_repeats(ends.into_iter().map(|line| Line::about(names, line)).collect())
    }
}

/// The validator's first error, and the kind of instruction that it blames.
pub fn validator_error(said: &str) -> Vec<Line> {
    let lines = lines_of(said);
    let start = lines.iter().position(|line| line_kind::is_error(line)).unwrap_or(lines.len().saturating_sub(1));
    let lines = &lines[start..];
    let Some(&head) = lines.first() else { return Vec::new() };
    let goes_on = |pair: &&[&str]| pair[0].trim_end().ends_with(':') && line_kind::opcode_in(pair[1]).is_none();
    let (told, rest) = lines.split_at(1 + lines.windows(2).take(FIRST_DETAILS).take_while(goes_on).count());
    let blamed = Complaint { head, below: &rest[..rest.len().min(1)] }.blamed_instruction();
    told.iter().map(|text| Line::learn(text, Varying::NamesToo)).chain(blamed).collect()
}

struct Complaint<'a> {
    head: &'a str,
    below: &'a [&'a str],
}

fn lines_of(stream: &str) -> Vec<&str> {
    stream.lines().filter(|line| !line.chars().all(is_space)).collect()
}

fn complaints_in<'a>(lines: &'a [&'a str]) -> Vec<Complaint<'a>> {
    let mut complaints = Vec::new();
    let mut rest = lines;
    while let Some(start) = rest.iter().position(|line| line_kind::is_error(line)) {
        let head = rest[start];
        let (below, after) = rest[start + 1..].split_at(lines_below(head, &rest[start + 1..]));
        rest = after;
        complaints.push(match below.last() {
            // A Python traceback quotes source code, and only then tells the error.
            Some(error) if head.starts_with("Traceback ") => Complaint { head: error, below: &[] },
            _ => Complaint { head, below },
        });
    }
    complaints
}

/// How many of the `following` lines belong to the error `head`.
fn lines_below(head: &str, following: &[&str]) -> usize {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_indented = |line: &str| indent(line) > indent(head);
    if head.starts_with("Traceback ") {
        return following.iter().position(|line| !is_indented(line)).map_or(following.len(), |error| error + 1);
    }
    // The text of a panic may have any shape.
    let is_panic = head.contains("panicked at");
    let mut previous = head;
    for (count, line) in following.iter().enumerate() {
        let explains_vague_head =
            count == 0 && head.split_whitespace().count() <= VAGUE_WORDS && !line_kind::is_error(line);
        let is_announced = previous.trim_end().ends_with(':');
        let belongs = is_panic || is_indented(line) || is_announced || explains_vague_head || SEQUEL.is_match(line);
        if !belongs || BACKTRACE.is_match(line) {
            return count;
        }
        previous = line;
    }
    following.len()
}

/// The lines of the first few different complaints, of the first alarming one, and of the last.
fn choose(complaints: &[Complaint], names: &ModuleNames) -> Vec<Line> {
    let is_in_module = |complaint: &Complaint| PLACE_IN_MODULE.is_match(complaint.head);
    let first_in_module = complaints.iter().position(is_in_module);
    let first_alarming = complaints.iter().position(|complaint| line_kind::is_alarming(complaint.head));
    let mut chosen: Vec<Vec<Line>> = Vec::new();
    for (place, complaint) in complaints.iter().enumerate() {
        let is_early = chosen.len() < FIRST_COMPLAINTS && place < COMPLAINTS_READ;
        let is_wanted = is_early || Some(place) == first_alarming || place + 1 == complaints.len();
        if !is_wanted || (is_in_module(complaint) && Some(place) != first_in_module) {
            continue;
        }
        let lines = complaint.lines(names);
        if !chosen.iter().any(|other| line::patterns(other) == line::patterns(&lines)) {
            chosen.push(lines);
        }
    }
    chosen.concat()
}

impl Complaint<'_> {
    fn lines(&self, names: &ModuleNames) -> Vec<Line> {
        let mut details: Vec<&str> =
            self.below.iter().copied().filter(|line| line_kind::is_explanation(line)).collect();
        if details.len() > FIRST_DETAILS + LAST_DETAILS {
            details.drain(FIRST_DETAILS..details.len() - LAST_DETAILS);
        }
        let told = [self.head].into_iter().chain(details).map(|text| Line::about(names, text));
        told.chain(self.blamed_instruction()).collect()
    }

    /// SPIRV-Tools print the instruction at fault under a message, which alone may be as vague as "not defined".
    fn blamed_instruction(&self) -> Option<Line> {
        // Under an error in a decoration stands only its target, which any other instruction could be.
        if self.head.to_lowercase().contains("decorat") {
            return None;
        }
        self.below.iter().take(FIRST_DETAILS + 1).find_map(|line| {
            let opcode = line_kind::opcode_in(line)?.join(" .* ");
            Some(Line::with_pattern(line, format!(" {opcode}([^A-Za-z0-9_]|$)")))
        })
    }
}

fn without_repeats(lines: Vec<Line>) -> Vec<Line> {
    let mut distinct: Vec<Line> = Vec::new();
    for line in lines {
        if !distinct.iter().any(|other| other.pattern.as_str() == line.pattern.as_str()) {
            distinct.push(line);
        }
    }
    distinct
}
