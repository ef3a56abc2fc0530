//! Shorter strings.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Choice, Draft, Edit, Move, Risk, Site};
use crate::module::grammar::NON_SEMANTIC;

/// A string shorter than a word cannot save one.
const WORD: usize = 4;

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, instruction) in module.instructions().filter(|(_, each)| each.op != Op::Extension) {
        for (number, text) in (0..).zip(instruction.texts()) {
            if instruction.op == Op::ExtInstImport {
                let is_longer =
                    text.bytes.len() >= NON_SEMANTIC.len() + WORD && text.bytes.starts_with(NON_SEMANTIC.as_bytes());
                if is_longer {
                    edits.push(UNKNOWN_SET.at(at).choosing(Choice::Text(number)));
                }
                continue;
            }
            let kinds: &[&'static Move] = match text.bytes.len() / WORD {
                0 if text.bytes.is_empty() => &[],
                0 => &[&EMPTY],
                1 => &[&EMPTY, &DROP_END],
                _ => &[&EMPTY, &KEEP_START, &KEEP_END, &DROP_END, &DROP_START],
            };
            edits.extend(kinds.iter().map(|kind| kind.at(at).choosing(Choice::Text(number))));
        }
    }
    edits
}

fn shorten(draft: &mut Draft, site: Site, keep: fn(&[u8]) -> &[u8]) -> Option<()> {
    let instruction = &draft.base[site.at];
    let Choice::Text(number) = site.choice else { return None };
    let text = instruction.texts().nth(number as usize)?;
    let mut kept = keep(&text.bytes);
    // Tools reject half a character.
    if str::from_utf8(&text.bytes).is_ok() {
        kept = kept.utf8_chunks().map(|chunk| chunk.valid()).find(|valid| !valid.is_empty()).unwrap_or("").as_bytes();
    }
    draft.replace(site.at, instruction.with_text(&text, kept));
    Some(())
}

static EMPTY: Move = Move::new("empty a string", 0.93, Risk::Asks, |draft, site| shorten(draft, site, |_| &[]));

static KEEP_START: Move = Move::new("keep a string's start", 0.44, Risk::Asks, |draft, site| {
    shorten(draft, site, |text| &text[..text.len() / 2])
});

static KEEP_END: Move = Move::new("keep a string's end", 0.4, Risk::Asks, |draft, site| {
    shorten(draft, site, |text| &text[text.len() / 2..])
});

/// An eighth, so that a long string with its needed part in the middle still shrinks quickly.
fn trim(text: &[u8]) -> usize {
    (text.len() / 8).max(text.len() % WORD + 1)
}

static DROP_END: Move = Move::new("trim a string's end", 0.3, Risk::Asks, |draft, site| {
    shorten(draft, site, |text| &text[..text.len() - trim(text)])
});

static DROP_START: Move = Move::new("trim a string's start", 0.25, Risk::Asks, |draft, site| {
    shorten(draft, site, |text| &text[trim(text)..])
});

/// Tools know nothing about such a set, so its records lose their rules.
static UNKNOWN_SET: Move = Move::new("make a set anonymous", 0.4, Risk::Asks, |draft, site| {
    shorten(draft, site, |text| &text[..NON_SEMANTIC.len()])
});
