//! Chooses the lines of source that the user should look at first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use spirv::Op;

use super::source_text::Place;
use super::trace::{Places, TracedModule};
use crate::analysis::Analysis;
use crate::engine::{Explanation, Removal};
use crate::module::InstructionIndex;

const MAX_LINES: usize = 5;

/// What leads from a result back to the source.
pub enum SourceLead {
    Lines {
        /// The most telling comes first.
        named: Vec<NamedLine>,
        /// How many more lines the remaining code came from.
        more: usize,
    },
    /// Nothing that remains has a line. These are the source's names for the remaining declarations.
    Names(Vec<String>),
    InputHasNoLines {
        how_to_get_them: &'static str,
    },
}

pub struct NamedLine {
    /// `FILE:LINE`, with the file as the compiler named it.
    pub place: String,
    /// The same without the file's folder.
    pub short_place: String,
    pub text: Option<String>,
}

/// What an instruction does for the failure, the most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// It computes, or decides where control goes.
    Operation,
    /// It moves a value, often only to keep an operation from being dead code.
    Transfer,
    /// It was never tested without, since the validator or a rule requires it.
    Support,
    Declaration,
}

/// The lower comes first: the most telling part among a line's instructions, and how many of them have that part.
type Rank = (Part, Reverse<usize>);

#[derive(Default)]
pub struct LineRanking {
    /// The first few of each module.
    best: Vec<(Rank, NamedLine)>,
    /// The part of every line.
    parts: Vec<Part>,
    names: Vec<String>,
    has_lines: bool,
    how_to_get_lines: Option<&'static str>,
}

impl LineRanking {
    pub fn note_input(&mut self, traced: &TracedModule) {
        self.has_lines |= traced.has_lines();
        self.how_to_get_lines.get_or_insert_with(|| traced.how_to_get_lines());
    }

    pub fn add(&mut self, traced: &TracedModule, places: Places, module: &Analysis, explanations: &[Explanation]) {
        let removals: BTreeMap<usize, Removal> = explanations.iter().map(|it| (it.instruction, it.without)).collect();
        let mut ranks: BTreeMap<&Place, Rank> = BTreeMap::new();
        for (at, place) in &places.lines {
            let part = part_of(module, InstructionIndex::new(*at), removals.get(at));
            let (best, Reverse(count)) = ranks.entry(place).or_insert((part, Reverse(0)));
            if part < *best {
                (*best, *count) = (part, 0);
            }
            *count += usize::from(part == *best);
        }
        self.parts.extend(ranks.values().map(|(part, _)| part));
        let mut first: Vec<&Place> = ranks.keys().copied().collect();
        first.sort_by_key(|place| ranks[place]);
        first.truncate(MAX_LINES);
        for (place, text) in first.iter().zip(traced.texts(&first)) {
            let line = NamedLine { place: place.to_string(), short_place: traced.short_name(place), text };
            // Two modules may include one file.
            if self.best.iter().any(|(_, known)| known.place == line.place && known.text == line.text) {
                self.parts.pop();
            } else {
                self.best.push((ranks[place], line));
            }
        }
        self.names.extend(places.names);
    }

    pub fn finish(mut self) -> SourceLead {
        if !self.has_lines {
            return SourceLead::InputHasNoLines { how_to_get_them: self.how_to_get_lines.unwrap_or_default() };
        }
        if self.best.is_empty() {
            return SourceLead::Names(self.names);
        }
        // Declarations are named only where no code remains.
        if self.parts.iter().any(|part| *part < Part::Declaration) {
            self.parts.retain(|part| *part < Part::Declaration);
            self.best.retain(|((part, _), _)| *part < Part::Declaration);
        }
        self.best.sort_by_key(|(rank, _)| *rank);
        let named: Vec<NamedLine> = self.best.into_iter().take(MAX_LINES).map(|(_, line)| line).collect();
        SourceLead::Lines { more: self.parts.len().saturating_sub(named.len()), named }
    }
}

fn part_of(module: &Analysis, at: InstructionIndex, removal: Option<&Removal>) -> Part {
    use Op::*;
    let instruction = &module[at];
    if module.function_at(at).is_none() {
        Part::Declaration
    } else if instruction.is_merge() || instruction.is_conditional() {
        // Neither can go alone, but the search has tried to do without the whole construct.
        Part::Operation
    } else if matches!(removal, Some(Removal::Invalid | Removal::Refused)) {
        Part::Support
    } else if instruction.derives_pointer()
        || matches!(instruction.op, Undef | Load | Store | Phi | ReturnValue | FunctionCall)
    {
        Part::Transfer
    } else {
        Part::Operation
    }
}
