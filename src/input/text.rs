//! Picks the module of a text, be it assembly or numbers.

use std::ops::Range;

use anyhow::Result;

use super::assembly::Assembly;
use super::dump::{self, Dump};
use super::{Input, finder, lines};

/// The module that a text holds.
pub struct Found {
    form: Form,
    note: Option<String>,
}

enum Form {
    Assembly(Assembly),
    Dump(Dump),
}

struct Candidate {
    lines: Range<usize>,
    has_function: bool,
    form: Form,
}

/// Takes the last module. One without a function is an excerpt, unless there is no other. Starts no process.
pub fn find(text: &str) -> Option<Found> {
    let lines = lines::plain(text);
    let assemblies = finder::modules(&lines).into_iter().map(|span| Candidate {
        form: Form::Assembly(Assembly::cut(&lines, &span)),
        lines: span.lines,
        has_function: span.has_function,
    });
    let dumps = dump::modules(&lines);
    let sharing_a_line: usize = dumps.iter().map(|dump| dump.earlier_on_line).sum();
    let dumps = dumps.into_iter().map(|dump| Candidate {
        lines: dump.lines.clone(),
        has_function: dump.has_function,
        form: Form::Dump(dump),
    });
    let mut candidates: Vec<Candidate> = assemblies.chain(dumps).collect();
    let last_start = candidates.iter().map(|candidate| candidate.lines.start).max()?;
    if candidates.iter().any(|candidate| candidate.has_function) {
        candidates.retain(|candidate| candidate.has_function);
    }
    let count = candidates.len() + sharing_a_line;
    let chosen = candidates.into_iter().max_by_key(|candidate| candidate.lines.start)?;
    let place = format!("lines {} to {}", lines[chosen.lines.start].number, lines[chosen.lines.end - 1].number);
    let note = match (count > 1, last_start >= chosen.lines.end) {
        (true, _) => Some(format!("the input holds {count} modules; taking the last, on {place}")),
        (false, true) => Some(format!("taking the module on {place}, as the one after it has no function")),
        (false, false) => None,
    };
    Some(Found { form: chosen.form, note })
}

impl Found {
    pub fn read(self, is_valid: &dyn Fn(&[u8]) -> bool) -> Result<Input> {
        let mut input = match self.form {
            Form::Assembly(assembly) => assembly.assemble(is_valid)?,
            Form::Dump(dump) => dump.read()?,
        };
        input.notes.splice(0..0, self.note);
        Ok(input)
    }
}
