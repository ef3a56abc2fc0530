//! The sections of a script, which are filled side by side.

use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AmberScript {
    pub text: String,
    /// Where the script differs from the run, since Amber cannot express that. The text has these as comments too.
    pub gaps: Vec<String>,
}

#[derive(Default)]
pub struct ScriptSections {
    /// The minor version of Vulkan that Amber has to be started with.
    pub vulkan_minor: u32,
    pub requirements: BTreeSet<String>,
    pub shaders: Vec<String>,
    pub declarations: Vec<String>,
    /// `None` if Amber has no such pipeline.
    pub pipeline_kind: Option<&'static str>,
    pub pipeline: Vec<String>,
    pub runs: Vec<String>,
    pub expectations: Vec<String>,
    gaps: Vec<String>,
}

impl ScriptSections {
    /// `reason` must be one line, since it becomes a comment.
    pub fn gap(&mut self, reason: impl Into<String>) {
        let reason = reason.into();
        if !self.gaps.contains(&reason) {
            self.gaps.push(reason);
        }
    }

    pub fn finish(self) -> AmberScript {
        // The option -d turns the validation layer off, without which Amber does not start where there is none.
        let mut head =
            vec!["#!amber".to_owned(), format!("# Run with: amber -d -v 1.{} FILE", self.vulkan_minor.max(1))];
        head.extend(self.gaps.iter().map(|gap| format!("# Note: {gap}.")));
        let mut sections = vec![head.join("\n"), Vec::from_iter(self.requirements).join("\n")];
        sections.extend(self.shaders);
        if let Some(kind) = self.pipeline_kind {
            sections.push(self.declarations.join("\n"));
            sections.push(format!("PIPELINE {kind} pipeline\n  {}\nEND", self.pipeline.join("\n  ")));
            sections.push(self.runs.join("\n"));
            sections.push(self.expectations.join("\n"));
        }
        sections.retain(|section| !section.is_empty());
        AmberScript { text: sections.join("\n\n") + "\n", gaps: self.gaps }
    }
}
