//! `summary.md` of a triage. File names and messages stay text in it.

use super::markdown::{block, shorten, span};
use crate::workflow::{FailureGroup, TriageSummary};

/// Of a larger group, only `summary.json` has every name.
const MAX_LISTED: usize = 50;
const NAME_CHARS: usize = 300;
const QUOTE_CHARS: usize = 4_000;

pub fn triage_markdown(summary: &TriageSummary) -> String {
    let mut text = format!("# Triage\n\n{}\n", summary.counts());
    if summary.anonymous == Some(true) {
        text += "\nEach file is named by the start of its SHA-256.\n";
    }
    for group in &summary.failures {
        let remark = if group.is_new && summary.has_history() { " (new)" } else { "" };
        text += &format!("\n## Failure {}{remark}\n\n{}", group.number, describe(group));
        text += &match group.inputs.len() {
            0 => "\nNo file of this triage shows it, but its result still fails.\n".to_owned(),
            count => format!("\nFiles that show it: {count}.\n\n{}", names(group.inputs.iter())),
        };
    }
    for group in &summary.earlier {
        text += &format!("\n## Earlier failure {}\n\n{}\nThe result no longer fails.\n", group.number, describe(group));
    }
    if !summary.timed_out.is_empty() {
        text += &format!("\n## Timed out\n\n{}", names(summary.timed_out.iter()));
    }
    if !summary.unreadable.is_empty() {
        let files = summary.unreadable.iter();
        text += "\n## Unreadable\n\n";
        text += &list(files.map(|file| format!("{}: {}", span(&file.path, NAME_CHARS), span(&file.error, NAME_CHARS))));
    }
    text
}

fn describe(group: &FailureGroup) -> String {
    let quote = |text: &str| block("text", &shorten(text, QUOTE_CHARS));
    let mut text = quote(&format!("The command {}", group.description));
    let origin = group.reduced_from.as_ref();
    let origin =
        origin.map(|it| format!(" from {}, of {} bytes,", span(&it.input, NAME_CHARS), it.bytes)).unwrap_or_default();
    text += &match (&group.output, group.output_bytes) {
        (Some(output), Some(bytes)) if group.is_finished => {
            format!("\nIt is reduced{origin} to [{bytes} bytes]({output}).\n")
        }
        (Some(output), Some(bytes)) => {
            format!("\nIts reduction{origin} is not finished, at [{bytes} bytes]({output}).\n")
        }
        _ => "\nIt is not reduced.\n".to_owned(),
    };
    if group.has_text_left {
        text += "\n**Its folder still holds private text.**\n";
    }
    if let Some(error) = &group.error {
        text += &format!("\nThe reduction failed:\n\n{}", quote(error));
    }
    text
}

fn names<'a>(files: impl ExactSizeIterator<Item = &'a String>) -> String {
    list(files.map(|file| span(file, NAME_CHARS)))
}

fn list(entries: impl ExactSizeIterator<Item = String>) -> String {
    let more = entries.len().saturating_sub(MAX_LISTED);
    let mut text: String = entries.take(MAX_LISTED).map(|entry| format!("- {entry}\n")).collect();
    if more > 0 {
        text += &format!("- and {more} more; see `summary.json`\n");
    }
    text
}
