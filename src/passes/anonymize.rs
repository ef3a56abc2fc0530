//! Finding the text in a module, and getting rid of it.

use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::common::DELETE;
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk, Site};
use crate::module::view::{OpTypeArray, OpTypeInt};
use crate::module::{Instruction, InstructionIndex, Role};

/// Scrambled text is spelt with these alone. No word is, so it can be told from the input's without a record.
const FILLER: [u8; 3] = *b"QZJ";

/// What keeps its place in a scrambled format string: conversions, and single punctuation marks or spaces.
static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)%[-+#0-9.]*(v[0-9]+)?(hh|hl|h|l)?[aAcdeEfFgGiopsuxX]|[[:punct:][:space:]]")
        .expect("the pattern is valid")
});

static PRINTABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)[[:print:]\t\r\n]{4,}").expect("the pattern is valid"));

pub fn is_scrambled(text: &[u8]) -> bool {
    let rest = SHAPE.replace_all(text, &b""[..]);
    !rest.is_empty() && rest.iter().all(|byte| FILLER.contains(byte))
}

fn holds_own_text(instruction: &Instruction) -> bool {
    !matches!(instruction.op, Op::Extension | Op::ExtInstImport)
}

/// A piece of text, and the instruction that holds it.
struct FoundText {
    at: InstructionIndex,
    bytes: Vec<u8>,
}

/// Every text of a module that is not empty: strings as the grammar knows them, arrays of characters, and whatever
/// is printable in words that cannot be decoded.
fn texts(module: &Analysis) -> Vec<FoundText> {
    let mut found = Vec::new();
    for (at, instruction) in module.instructions().filter(|(_, each)| holds_own_text(each)) {
        found.extend(instruction.texts().map(|text| FoundText { at, bytes: text.bytes }));
        found.extend(characters(module, instruction).map(|bytes| FoundText { at, bytes }));
    }
    // Loose words are instructions of their own, so a text may run across many.
    let (mut words, mut owners) = (Vec::new(), Vec::new());
    for (at, instruction) in module.instructions().filter(|(_, each)| each.is_undecoded()) {
        if instruction.word_count() > 1 {
            words.push(0);
        }
        words.extend(instruction.operands.iter().filter(|each| each.role == Role::Opaque).map(|each| each.word));
        owners.resize(words.len(), at);
    }
    let mut bytes = crate::module::words::to_bytes(words);
    bytes.extend(&module.module.odd_bytes);
    for text in PRINTABLE.find_iter(&bytes) {
        found.extend(owners.get(text.start() / 4).map(|at| FoundText { at: *at, bytes: text.as_bytes().to_vec() }));
    }
    found.retain(|text| !text.bytes.is_empty());
    found
}

pub fn text_bytes(module: &Analysis) -> Vec<Vec<u8>> {
    texts(module).into_iter().map(|text| text.bytes).collect()
}

fn secrets(module: &Analysis) -> impl Iterator<Item = FoundText> {
    texts(module).into_iter().filter(|text| !is_scrambled(&text.bytes))
}

/// How many texts are still to be anonymized.
pub fn secret_count(module: &Analysis) -> usize {
    secrets(module).count()
}

/// A kernel keeps its string literals, such as printf formats, as arrays of bytes.
fn characters(module: &Analysis, constant: &Instruction) -> Option<Vec<u8>> {
    if constant.op != Op::ConstantComposite {
        return None;
    }
    let array = OpTypeArray::of(module.definition(constant.ty?)?)?;
    if OpTypeInt::of(module.definition(array.element)?)?.width != 8 {
        return None;
    }
    let bytes = constant.used_ids().map(|id| module.integer(id).map(|byte| byte as u8)).collect::<Option<Vec<u8>>>()?;
    Some(PRINTABLE.find(&bytes)?.as_bytes().to_vec())
}

pub fn holds_source_or_path(module: &Analysis) -> bool {
    static SOURCE_OR_PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\w[/\\]\w|^[/\\]\w|^[\w -]+\.[A-Za-z]{1,5}$|[;{}]\s|[;}]$|#\s*(version|include|define|line)")
            .expect("the pattern is valid")
    });
    texts(module).iter().any(|FoundText { at, bytes: text }| match module[*at].op {
        Op::Source | Op::SourceContinued => !is_scrambled(text),
        Op::String | Op::ModuleProcessed => !is_scrambled(text) && SOURCE_OR_PATH.is_match(text),
        _ => false,
    })
}

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for FoundText { at, .. } in secrets(module) {
        if edits.is_empty() {
            edits.push(ALL.everywhere());
        }
        let kinds: &[&'static Move] = match &module[at] {
            holder if holder.is_undecoded() => &[&DELETE_HOLDER],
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

/// Filler that spells `number`, so that texts which differ still do.
fn filler(mut number: usize, length: usize) -> Vec<u8> {
    let mut digit = || {
        let letter = FILLER[number % FILLER.len()];
        number /= FILLER.len();
        letter
    };
    (0..length).map(|_| digit()).collect()
}

fn shortest(number: usize, _: &[u8]) -> Vec<u8> {
    filler(number, number.max(1).ilog(FILLER.len()) as usize + 1)
}

/// Line ends stay, since the validator checks the lines and columns of debug records against the source text.
fn same_length(number: usize, text: &[u8]) -> Vec<u8> {
    filler(number, text.len()).into_iter().zip(text).map(|(new, old)| if *old == b'\n' { *old } else { new }).collect()
}

fn same_shape(number: usize, text: &[u8]) -> Vec<u8> {
    let mut scrambled = same_length(number, text);
    // The punctuation of source text would show its structure.
    let mut previous_end = usize::MAX;
    for kept in SHAPE.find_iter(text).filter(|_| !text.trim_ascii_end().contains(&b'\n')) {
        if kept.len() > 1 || kept.start() != previous_end {
            scrambled[kept.range()].copy_from_slice(kept.as_bytes());
            previous_end = kept.end();
        }
    }
    scrambled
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
            instruction.texts().filter(|text| !text.bytes.is_empty() && is_chosen(&text.bytes)).collect();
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
    scramble(draft, |text| !is_scrambled(text), shortest, is_described);
    for (at, constant) in module.global_instructions().filter(|(_, global)| characters(module, global).is_some()) {
        draft.replace(at, constant.redefined(Op::ConstantNull, []));
    }
    draft.delete_where(is_described);
    Some(())
});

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

static DELETE_HOLDER: Move = Move::new("delete undecodable text", 0.5, Risk::Blind, DELETE);

static DELETE_UNDECODED: Move = Move::new("delete all that is undecodable", 0.6, Risk::Blind, |draft, _| {
    draft.delete_where(Instruction::is_undecoded);
    Some(())
});
