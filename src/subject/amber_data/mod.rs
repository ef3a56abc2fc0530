//! The data that an AmberScript states for one of its shaders.

mod buffers;
mod statements;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use crate::data::Binding;
use statements::{Statement, statements};

#[derive(Debug, Default, PartialEq)]
pub struct StatedData {
    pub buffers: BTreeMap<Binding, Vec<u8>>,
    pub push_constants: Option<Vec<u8>>,
    /// The bits of each specialization constant, by its `SpecId`.
    pub specializations: BTreeMap<u32, u32>,
    pub groups: Option<[u32; 3]>,
    pub entry: Option<String>,
    /// What the script states as well, each as a phrase.
    pub not_taken: Vec<String>,
}

impl StatedData {
    /// For the shader whose code holds `line`, in the first pipeline that runs it. `None` if no pipeline has it.
    pub fn of(text: &str, line: usize) -> Option<Self> {
        let all = statements(text, line);
        let shader = *all.iter().rfind(|each| each.keyword() == "SHADER" && each.line <= line)?.words.get(2)?;
        let is_attached = |each: &&Statement| each.keyword() == "ATTACH" && each.words.get(1) == Some(&shader);
        let mut pipelines = pipelines(&all);
        pipelines.retain(|(_, body)| body.iter().any(is_attached));
        let runs: Vec<&Statement> = all.iter().filter(|each| each.keyword() == "RUN").collect();
        let run_of = |name: &str| runs.iter().position(|run| run.words.iter().take(3).any(|word| *word == name));
        let (name, body) = pipelines.iter().min_by_key(|(name, _)| run_of(name).unwrap_or(usize::MAX))?;

        let mut data = Self::default();
        for statement in body {
            match statement.keyword() {
                "ATTACH" if is_attached(statement) => data.take_attachment(statement),
                "BIND" => data.take_binding(statement, &all),
                "VERTEX_DATA" | "INDEX_DATA" => data.leave("its vertex data"),
                "SUBGROUP" => data.leave("its subgroup settings"),
                _ => {}
            }
        }
        if let Some(position) = run_of(name) {
            data.take_run(runs[position]);
        }
        if runs.len() > 1 || all.iter().any(|each| ["REPEAT", "COPY"].contains(&each.keyword())) {
            data.leave("its other runs and copies");
        }
        Some(data)
    }

    fn leave(&mut self, what: impl Into<String>) {
        let what = what.into();
        if !self.not_taken.contains(&what) {
            self.not_taken.push(what);
        }
    }

    fn take_attachment(&mut self, attach: &Statement) {
        self.entry = attach.after("ENTRY_POINT").map(str::to_owned);
        for words in attach.words.windows(5) {
            let &["SPECIALIZE", spec_id, "AS", data_type, value] = words else { continue };
            match (spec_id.parse(), buffers::word(data_type, value)) {
                (Ok(spec_id), Some(bits)) => drop(self.specializations.insert(spec_id, bits)),
                _ => self.leave(format!("specialization constant {spec_id}")),
            }
        }
    }

    fn take_binding(&mut self, bind: &Statement, all: &[Statement]) {
        let number = |keyword| bind.after(keyword).and_then(|word| word.parse::<u32>().ok());
        let binding = number("DESCRIPTOR_SET").zip(number("BINDING")).map(|(set, binding)| Binding { set, binding });
        let role = bind.after("AS").unwrap_or_default();
        let is_buffer = matches!(role.trim_end_matches("_dynamic"), "uniform" | "storage" | "push_constant");
        let &[_, kind, name, ..] = &bind.words[..] else { return };
        let declaration = all.iter().find(|each| each.keyword() == "BUFFER" && each.words.get(1) == Some(&name));
        let Some(mut bytes) = declaration.filter(|_| is_buffer && kind == "BUFFER").and_then(buffers::bytes) else {
            if is_buffer || binding.is_some() {
                self.leave(
                    binding.map_or("its push constants".to_owned(), |binding| format!("what it binds at {binding}")),
                );
            }
            return;
        };
        let start = ["OFFSET", "DESCRIPTOR_OFFSET"].map(|keyword| number(keyword).unwrap_or(0) as usize);
        bytes.drain(..start[0].saturating_add(start[1]).min(bytes.len()));
        bytes.truncate(number("DESCRIPTOR_RANGE").map_or(usize::MAX, |range| range as usize));
        match binding {
            Some(binding) => drop(self.buffers.insert(binding, bytes)),
            None => self.push_constants = Some(bytes),
        }
    }

    fn take_run(&mut self, run: &Statement) {
        let counts = run.words.last_chunk::<3>().map(|words| words.map(|word| word.parse().ok()));
        match counts {
            _ if run.words.iter().any(|word| word.starts_with("DRAW_")) => {
                self.leave("its draw, since one pixel is drawn")
            }
            Some([Some(x @ 1..), Some(y @ 1..), Some(z @ 1..)]) => self.groups = Some([x, y, z]),
            _ => self.leave("its dispatch"),
        }
    }
}

/// The statements of each pipeline. A derived one starts with those of its parent.
fn pipelines<'a>(all: &'a [Statement<'a>]) -> Vec<(&'a str, Vec<&'a Statement<'a>>)> {
    let mut pipelines: Vec<(&str, Vec<&Statement>)> = Vec::new();
    for statement in all {
        match statement.words[..] {
            ["PIPELINE", _, name, ..] => pipelines.push((name, Vec::new())),
            ["DERIVE_PIPELINE", name, "FROM", parent] => {
                let parent = pipelines.iter().find(|(name, _)| *name == parent);
                pipelines.push((name, parent.map(|(_, body)| body.clone()).unwrap_or_default()));
            }
            // These stand nowhere but in a pipeline, so its end need not be found.
            ["ATTACH" | "BIND" | "VERTEX_DATA" | "INDEX_DATA" | "SUBGROUP", ..] => {
                pipelines.last_mut().into_iter().for_each(|(_, body)| body.push(statement));
            }
            _ => {}
        }
    }
    pipelines
}
