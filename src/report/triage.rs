//! `summary.md` of a triage. File names and messages stay text in it.

use super::markdown::{block, shorten, span};
use crate::workflow::{FailureGroup, TriageSummary, UnreadableFile};

/// Of a larger group, only `summary.json` has every name.
const MAX_LISTED: usize = 50;
const NAME_CHARS: usize = 300;
const QUOTE_CHARS: usize = 4_000;

pub fn triage_markdown(summary: &TriageSummary, is_anonymous: bool) -> String {
    let mut text = format!("# Triage\n\n{}\n", summary.counts());
    if is_anonymous {
        text += "\nOnly the numbered folders are anonymized. This page and `summary.json` name your files and quote \
                 the messages about them.\n";
    }
    for (index, group) in summary.failures.iter().enumerate() {
        text += &format!("\n## Failure {}\n\n{}", index + 1, describe(group));
    }
    if !summary.unreadable.is_empty() {
        text += "\n## Unreadable\n\n";
        let entry =
            |file: &UnreadableFile| format!("{}: {}", span(&file.path, NAME_CHARS), span(&file.error, NAME_CHARS));
        text += &list(summary.unreadable.iter().map(entry));
    }
    text
}

fn describe(group: &FailureGroup) -> String {
    let quote = |text: &str| block("text", &shorten(text, QUOTE_CHARS));
    let mut text = quote(&format!("The command {}", group.description));
    let smallest = span(&group.smallest.path.to_string_lossy(), NAME_CHARS);
    text += &format!("\nThe smallest input is {smallest}, with {} bytes. ", group.smallest.bytes);
    text += &match (&group.output, group.output_bytes) {
        (Some(output), Some(bytes)) if group.is_finished => format!("It is reduced to [{bytes} bytes]({output}).\n"),
        (Some(output), Some(bytes)) => format!("Its reduction is not finished, at [{bytes} bytes]({output}).\n"),
        _ => "It is not reduced.\n".to_owned(),
    };
    if let Some(error) = &group.error {
        text += &format!("\nThe reduction failed:\n\n{}", quote(error));
    }
    text += &format!("\nFiles that show it: {}.\n\n", group.inputs.len());
    text + &list(group.inputs.iter().map(|input| span(input, NAME_CHARS)))
}

fn list(entries: impl ExactSizeIterator<Item = String>) -> String {
    let more = entries.len().saturating_sub(MAX_LISTED);
    let mut text: String = entries.take(MAX_LISTED).map(|entry| format!("- {entry}\n")).collect();
    if more > 0 {
        text += &format!("- and {more} more; see `summary.json`\n");
    }
    text
}
