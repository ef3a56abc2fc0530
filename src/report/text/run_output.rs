//! The part of the report that shows the run on the result.

use regex::Captures;

use super::passages::quote;
use crate::failure::Evidence;
use crate::pattern::pattern;
use crate::process::without_colours;
use crate::report::audience::BundleReaders;
use crate::report::content::BundleContent;
use crate::report::layout::WRITTEN;

/// What the run on the result printed, and what else the checks saw of it: a stack, a validator's verdict, a wrong value.
pub struct RunOutput {
    printed: String,
    /// Each with its caption first.
    exhibits: Vec<(String, String)>,
}

impl RunOutput {
    pub fn of(readers: &BundleReaders, evidence: Evidence) -> Self {
        let (findings, run) = (readers.content.findings, evidence.run);
        // On a driver, standard output is our own list of all values.
        let stdout = if findings.device().is_some() { "" } else { run.stdout.trim_end() };
        let printed = [stdout, run.stderr.trim_end()].join("\n").trim_matches('\n').to_owned();
        // The report is of use without an exhibit that cannot be had any more, as after a signal.
        let symptoms = findings.failure.symptoms().iter();
        let exhibits = symptoms.flat_map(|symptom| symptom.exhibits(evidence, readers).unwrap_or_default());
        Self { printed, exhibits: exhibits.map(|exhibit| (exhibit.caption, exhibit.text)).collect() }
    }

    /// The failure's message as it is for the result. The learnt line has the input's ids and names.
    pub fn error(&self, content: &BundleContent) -> Option<String> {
        // What says only where the error is, or that it is one.
        pattern!(LEAD_IN, r"^(?:\S+: \S+:\d+: .*: (?<rest>Assertion)|(?i:(?:error|line \d+): *)+)");
        let texts = self.exhibits.iter().map(|(_, text)| text);
        let all = without_colours(&texts.fold(self.printed.clone(), |all, text| all + "\n" + text)).into_owned();
        let mut lines =
            content.findings.failure.lines().filter_map(|learnt| all.lines().find(|line| learnt.is_in(line)));
        // A line that ends with a colon, as a Rust panic's first does, only announces the message.
        let first = lines.next()?;
        let line = if first.trim_end().ends_with(':') { lines.next().unwrap_or(first) } else { first };
        Some(tool_output(&LEAD_IN.replace(line.trim(), "$rest"), content))
    }

    pub fn passages(&self, content: &BundleContent) -> Vec<String> {
        let quoted = |text: &str| quote("text", &tool_output(text, content));
        let mut passages = Vec::new();
        match self.printed.as_str() {
            "" if content.findings.device().is_some() => {}
            "" => passages.push("\nIt prints nothing.\n".to_owned()),
            printed => passages.push(format!("\nIt prints:\n\n{}", quoted(printed))),
        }
        passages.extend(self.exhibits.iter().map(|(caption, text)| format!("\n{caption}\n\n{}", quoted(text))));
        passages
    }
}

/// With the bundle's file names in place of the sandbox's, and without secrets.
pub fn tool_output(text: &str, content: &BundleContent) -> String {
    pattern!(SANDBOX, r"/sandbox/run/(?:(?<out>out\.spv)|candidate(?:\.(?<number>\d+)\.spv|\.\w+)?)");
    let text = SANDBOX.replace_all(text, |found: &Captures| match (found.name("out"), found.name("number")) {
        (Some(_), _) => WRITTEN.to_owned(),
        (None, Some(number)) => format!("reduced.{}.spv", number.as_str()),
        (None, None) => content.tested[0].name.clone(),
    });
    content.shareable(&text)
}
