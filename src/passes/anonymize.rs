//! Getting rid of the text in a module.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::damage::{delete_raw, delete_raw_where};
use super::filler::{is_scrambled, same_length, same_shape, shortest};
use super::texts::{FoundText, characters, holds_own_text, is_commonplace, printable, secrets};
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk, Site};
use crate::module::{Form, Instruction, InstructionIndex, Role, words};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for FoundText { at, .. } in secrets(module) {
        if edits.is_empty() {
            edits.push(ALL.everywhere());
        }
        let kinds: &[&'static Move] = match &module[at] {
            holder if holder.is_undecoded() => &[&SCRAMBLE_DATA, &DELETE_HOLDER],
            holder if holder.is_composite() => &[&ZERO_CHARACTERS],
            _ => &[&SHORTEST, &SAME_LENGTH, &SAME_SHAPE],
        };
        edits.extend(kinds.iter().map(|kind| kind.at(at)));
    }
    if module.instructions().any(|(_, each)| each.is_undecoded()) {
        edits.push(DELETE_UNDECODED.everywhere());
    }
    edits
}

/// Scrambles the chosen texts wherever they stand: reflection records repeat the names of entry points.
fn scramble(
    draft: &mut Draft,
    is_chosen: impl Fn(&[u8]) -> bool,
    make: fn(usize, &[u8]) -> Vec<u8>,
    skip: impl Fn(&Instruction) -> bool,
) {
    let mut scrambled: FxHashMap<Vec<u8>, Vec<u8>> = FxHashMap::default();
    for (at, instruction) in draft.base.instructions().filter(|(_, each)| holds_own_text(each) && !skip(each)) {
        let mut secrets: Vec<_> =
            instruction.texts().filter(|text| !is_commonplace(&text.bytes) && is_chosen(&text.bytes)).collect();
        let mut changed = None;
        while let Some(text) = secrets.pop() {
            let new = scrambled.entry(text.bytes.clone()).or_insert_with(|| make(at.get(), &text.bytes));
            changed = Some(changed.as_ref().unwrap_or(instruction).with_text(&text, new));
        }
        if let Some(changed) = changed {
            draft.replace(at, changed);
        }
    }
}

fn scramble_site(draft: &mut Draft, site: Site, make: fn(usize, &[u8]) -> Vec<u8>) -> Option<()> {
    let chosen: FxHashSet<Vec<u8>> =
        draft.base[site.at].texts().map(|text| text.bytes).filter(|text| !is_scrambled(text)).collect();
    scramble(draft, |text| chosen.contains(text), make, |_| false);
    Some(())
}

/// Everything in one step, so that even a reduction that is cut short is safe.
static ALL: Move = Move::new("anonymize everything", 0.99999, Risk::Blind, |draft, _| {
    let module = draft.base;
    let is_described =
        |each: &Instruction| each.imports_debug_set() || each.is_line() || each.is_name() || each.is_source();
    // What the user wants kept is reported in the end, and must not stand in the way of the rest.
    let rules = draft.rules();
    let is_kept = |each: &Instruction| rules.is_frozen(each) || rules.is_chosen_entry(each);
    let is_dealt_with = |each: &Instruction| is_described(each) || is_kept(each) || each.is_undecoded();
    scramble(draft, |text| !is_scrambled(text), shortest, is_dealt_with);
    for (at, instruction) in module.instructions().filter(|(_, each)| !is_described(each) && !is_kept(each)) {
        if instruction.is_undecoded() {
            scramble_data(draft, at);
        } else if !characters(module, instruction).is_empty() {
            draft.replace(at, instruction.redefined(Op::ConstantNull, []));
        }
    }
    draft.delete_where(|each| is_described(each) && !is_kept(each));
    Some(())
});

/// Scrambles the text in words that cannot be decoded. It keeps its length, on which other words may depend.
fn scramble_data(draft: &mut Draft, at: InstructionIndex) -> Option<()> {
    let mut instruction = draft.base[at].clone();
    if instruction.form == Form::Loose {
        return None;
    }
    let opaque: Vec<_> = instruction.operands.iter_mut().filter(|operand| operand.role == Role::Opaque).collect();
    let old = words::to_bytes(opaque.iter().map(|operand| operand.word));
    let mut new = old.clone();
    for text in printable(&old).filter(|text| !is_scrambled(text.as_bytes())) {
        new[text.range()].copy_from_slice(&same_shape(at.get(), text.as_bytes()));
    }
    for (operand, word) in opaque.into_iter().zip(words::to_words(&new)) {
        operand.word = word;
    }
    (new != old).then(|| draft.replace(at, instruction))
}

static SCRAMBLE_DATA: Move =
    Move::new("scramble undecodable text", 0.7, Risk::Blind, |draft, site| scramble_data(draft, site.at));

static SHORTEST: Move =
    Move::new("scramble and shorten", 0.75, Risk::Blind, |draft, site| scramble_site(draft, site, shortest));

static SAME_LENGTH: Move =
    Move::new("scramble", 0.44, Risk::Blind, |draft, site| scramble_site(draft, site, same_length));

static SAME_SHAPE: Move =
    Move::new("scramble the letters", 0.3, Risk::Blind, |draft, site| scramble_site(draft, site, same_shape));

static ZERO_CHARACTERS: Move = Move::new("zero a string constant", 0.75, Risk::Blind, |draft, site| {
    draft.replace(site.at, draft.base[site.at].redefined(Op::ConstantNull, []));
    Some(())
});

static DELETE_HOLDER: Move =
    Move::new("delete undecodable text", 0.5, Risk::Blind, |draft, site| delete_raw(draft, site.at));

static DELETE_UNDECODED: Move = Move::new("delete all that is undecodable", 0.6, Risk::Blind, |draft, _| {
    delete_raw_where(draft, Instruction::is_undecoded)
});
