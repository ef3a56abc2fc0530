//! A binary that was written as text on Windows, which puts a carriage return before each byte 10.

use bstr::ByteSlice;
use spirv::Op;

use super::binary::{self, BinaryModule, ByteOrder};
use crate::module::words::{HEADER_BYTES, HEADER_WORDS, LeadWord, RawInstructions, to_words};

pub const NOTE: &str = "the binary was written in text mode, with CR LF for each byte LF, and is read without those CRs. \
                        Open it in binary mode where it is written";
pub const REFUSAL: &str = "it was written in text mode, with CR LF for each byte LF, and taking those CRs out does not \
                           mend it; write or copy it again as a binary";

pub enum TextMode {
    NotSeen,
    Mended(Vec<BinaryModule>),
    /// It has further damage, or the conversion spared each CR LF that was there, so that those cannot be told apart.
    BeyondRepair,
}

pub fn examine(content: &[u8]) -> TextMode {
    let mut line_feeds = memchr::memchr_iter(b'\n', content).peekable();
    let Some(order) = ByteOrder::of(content) else { return TextMode::NotSeen };
    // Nearly any module has a 10 among its ids or operands. One whose only LFs are in source text is still sound.
    if line_feeds.peek().is_none()
        || !line_feeds.all(|at| content[at - 1] == b'\r')
        || is_sound(&binary::modules(content))
    {
        return TextMode::NotSeen;
    }
    let mended = binary::modules(&content.replace("\r\n", "\n"));
    if is_sound(&mended) {
        TextMode::Mended(mended)
    } else if has_line_end_outside_text(content, order) {
        TextMode::BeyondRepair
    } else {
        TextMode::NotSeen
    }
}

/// Whether the word counts lead exactly to the end of each module.
fn is_sound(modules: &[BinaryModule]) -> bool {
    modules.iter().all(|module| {
        let words: Vec<u32> = to_words(&module.bytes).collect();
        let Some(mut instructions) = words.get(HEADER_WORDS..).map(RawInstructions::new) else { return false };
        instructions.by_ref().for_each(drop);
        instructions.rest.is_empty() && module.bytes.len().is_multiple_of(4)
    })
}

/// Only the first such line end can be found by word counts, since it shifts all that follows.
fn has_line_end_outside_text(content: &[u8], order: ByteOrder) -> bool {
    let words: Vec<u32> = to_words(&order.apply(content)).collect();
    let mut start = 0;
    let mut end = HEADER_BYTES;
    for instruction in RawInstructions::new(words.get(HEADER_WORDS..).unwrap_or_default()) {
        let op = Op::from_u32(LeadWord::of(instruction[0]).opcode.into());
        if matches!(op, Some(Op::Source | Op::SourceContinued | Op::String)) {
            if content[start..end].contains(&b'\n') {
                return true;
            }
            start = end + 4 * instruction.len();
        }
        end += 4 * instruction.len();
    }
    // The word at which the walk has stopped may be the one that was shifted.
    content[start..content.len().min(end + 4)].contains(&b'\n')
}
