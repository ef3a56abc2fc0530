//! Finding the text in a module.

use spirv::Op;

use super::filler::is_scrambled;
use crate::analysis::Analysis;
use crate::module::view::{OpTypeArray, OpTypeInt};
use crate::module::{Instruction, InstructionIndex, Role, words};
use crate::pattern::pattern;

/// Fewer printable bytes in a row are as likely to be a number.
const SHORTEST_TEXT: usize = 4;

/// A piece of text, and the instruction that holds it.
pub struct FoundText {
    pub at: InstructionIndex,
    pub bytes: Vec<u8>,
}

/// The stretches of data that read as UTF-8 text in any language.
pub fn printable(data: &[u8]) -> impl Iterator<Item = regex::bytes::Match<'_>> {
    pattern!(bytes PRINTABLE, r"[\t\r\n -~\u{a0}-\u{10ffff}]+");
    PRINTABLE.find_iter(data).filter(|text| text.len() >= SHORTEST_TEXT)
}

/// The names of extensions and instruction sets are the specification's.
pub fn holds_own_text(instruction: &Instruction) -> bool {
    !matches!(instruction.op, Op::Extension | Op::ExtInstImport)
}

/// Nearly every shader has this name, and most harnesses need it.
pub fn is_commonplace(text: &[u8]) -> bool {
    text.is_empty() || text == b"main"
}

/// Every text that says something: strings as the grammar knows them, arrays of characters, and whatever is printable
/// in words that cannot be decoded.
fn texts(module: &Analysis) -> Vec<FoundText> {
    let mut found = Vec::new();
    for (at, instruction) in module.instructions().filter(|(_, each)| holds_own_text(each)) {
        found.extend(instruction.texts().map(|text| FoundText { at, bytes: text.bytes }));
        found.extend(characters(module, instruction).into_iter().map(|bytes| FoundText { at, bytes }));
    }
    // Loose words are instructions of their own, so a text may run across many.
    let (mut opaque, mut owners) = (Vec::new(), Vec::new());
    for (at, instruction) in module.instructions().filter(|(_, each)| each.is_undecoded()) {
        if instruction.word_count() > 1 {
            opaque.push(0);
        }
        opaque.extend(instruction.operands.iter().filter(|each| each.role == Role::Opaque).map(|each| each.word));
        owners.resize(opaque.len(), at);
    }
    let mut bytes = words::to_bytes(opaque);
    bytes.extend(&module.module.odd_bytes);
    for text in printable(&bytes) {
        found.extend(owners.get(text.start() / 4).map(|at| FoundText { at: *at, bytes: text.as_bytes().to_vec() }));
    }
    found.retain(|text| !is_commonplace(&text.bytes));
    found
}

pub fn text_bytes(module: &Analysis) -> Vec<Vec<u8>> {
    texts(module).into_iter().map(|text| text.bytes).collect()
}

/// The texts that are still to be anonymized.
pub fn secrets(module: &Analysis) -> impl Iterator<Item = FoundText> {
    texts(module).into_iter().filter(|text| !is_scrambled(&text.bytes))
}

pub fn secret_count(module: &Analysis) -> usize {
    secrets(module).count()
}

/// The texts in an array of bytes, which is how a kernel keeps its string literals, such as printf formats.
pub fn characters(module: &Analysis, constant: &Instruction) -> Vec<Vec<u8>> {
    let Some(bytes) = byte_array(module, constant) else { return Vec::new() };
    // A C string is text in whatever encoding its source file had.
    if let Some((0, text)) = bytes.split_last()
        && text.len() >= SHORTEST_TEXT
        && text.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
    {
        return vec![text.to_vec()];
    }
    printable(&bytes).map(|text| text.as_bytes().to_vec()).collect()
}

fn byte_array(module: &Analysis, constant: &Instruction) -> Option<Vec<u8>> {
    if !matches!(constant.op, Op::ConstantComposite | Op::SpecConstantComposite) {
        return None;
    }
    let array = OpTypeArray::of(module.definition(constant.ty?)?)?;
    if OpTypeInt::of(module.definition(array.element)?)?.width != 8 {
        return None;
    }
    // An element that is undefined or specialized does not make the others any less readable.
    Some(constant.used_ids().map(|element| module.integer(element).map_or(0, |byte| byte as u8)).collect())
}

pub fn holds_source_or_path(module: &Analysis) -> bool {
    pattern!(bytes SOURCE_OR_PATH, r"(?-u)\w[/\\]\w|^[/\\]\w|^[\w -]+\.[A-Za-z]{1,5}$|[;{}]\s|[;}]$|#\s*(version|include|define|line)");
    texts(module).iter().any(|FoundText { at, bytes: text }| match module[*at].op {
        Op::Source | Op::SourceContinued => !is_scrambled(text),
        Op::String | Op::ModuleProcessed => !is_scrambled(text) && SOURCE_OR_PATH.is_match(text),
        _ => false,
    })
}
