//! Picks the module of a text, be it assembly or numbers.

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

/// Takes the last module. One without a function is an excerpt, unless there is no other. Starts no process.
pub fn find(text: &str) -> Option<Found> {
    let lines = lines::plain(text);
    let (spans, dumps) = (finder::modules(&lines), dump::modules(&lines));
    let assemblies =
        spans.iter().map(|span| (span.has_function, span.lines.clone(), Form::Assembly(Assembly::cut(&lines, span))));
    let dumps = dumps.into_iter().map(|dump| (dump.has_function, dump.lines.clone(), Form::Dump(dump)));
    let modules: Vec<_> = assemblies.chain(dumps).collect();
    let whole = modules.iter().filter(|(has_function, ..)| *has_function).count();
    let count = if whole > 0 { whole } else { modules.len() };
    let has_later_excerpt = |end| modules.iter().any(|(_, range, _)| range.start >= end);
    let chosen = (0..modules.len()).max_by_key(|&index| (modules[index].0, modules[index].1.start))?;
    let range = modules[chosen].1.clone();
    let place = format!("lines {} to {}", lines[range.start].number, lines[range.end - 1].number);
    let note = match (count > 1, has_later_excerpt(range.end)) {
        (true, _) => Some(format!("the input holds {count} modules; taking the last, on {place}")),
        (false, true) => Some(format!("taking the module on {place}; what follows it has no function")),
        (false, false) => None,
    };
    modules.into_iter().nth(chosen).map(|(.., form)| Found { form, note })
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
