//! Moves for what cannot be decoded.

use spirv::Op;

use super::renumber::RENUMBER;
use super::{DELETE, delete_where, part, part_chance, parts};
use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::{Form, Instruction, Role};

/// One of the specification's universal limits.
const HIGHEST_BOUND: u32 = 4_194_303;

/// Damage blinds the validator and most tools, so unless it is the bug it should go first.
pub fn mend(module: &Analysis) -> Vec<Edit> {
    let has = |is_damage: fn(&Instruction) -> bool| module.instructions().any(|(_, each)| is_damage(each));
    let is_cut_off = has(is_loose) || !module.module.odd_bytes.is_empty() || unfinished(module).is_some();
    let wanted = [
        (is_cut_off, &CLOSE),
        (has(is_unknown), &DROP_UNKNOWN),
        (!(needed_bound(module)..=HIGHEST_BOUND).contains(&module.module.header.bound), &FIX_BOUND),
        (needed_bound(module) > HIGHEST_BOUND && !has(Instruction::is_undecoded), &RENUMBER),
    ];
    wanted.into_iter().filter(|(applies, _)| *applies).map(|(_, kind)| kind.everywhere()).collect()
}

pub fn raw(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::from_iter((!module.module.odd_bytes.is_empty()).then(|| DROP_ODD_BYTES.everywhere()));
    for (at, instruction) in module.instructions() {
        if instruction.is_undecoded() || is_misplaced(module, at) {
            edits.push(DELETE_RAW.at(at).removing());
        }
        if instruction.form != Form::Loose {
            let count = opaque_words(instruction).len();
            edits
                .extend(parts(count).map(|number| DELETE_WORDS.at(at).number(number).chance(part_chance(number, 0.5))));
        }
    }
    edits
}

fn is_loose(instruction: &Instruction) -> bool {
    instruction.form == Form::Loose
}

fn is_unknown(instruction: &Instruction) -> bool {
    matches!(instruction.form, Form::Unknown(_))
}

/// Whether an instruction stands where no other pass looks for it.
fn is_misplaced(module: &Analysis, at: usize) -> bool {
    let instruction = &module[at];
    match module.function_at(at) {
        Some(function) => {
            let belongs = matches!(instruction.op, Op::FunctionParameter | Op::FunctionEnd) || instruction.is_line();
            function.head().contains(&at) && !belongs
        }
        None => {
            let in_a_section = instruction.is_weak(0) || instruction.id.is_some() || instruction.is_line();
            let stands_alone =
                matches!(instruction.op, Op::MemoryModel | Op::EntryPoint | Op::Capability | Op::Extension);
            !(in_a_section || stands_alone || super::debug::is_source(instruction) || instruction.is_weak(1))
        }
    }
}

fn opaque_words(instruction: &Instruction) -> std::ops::Range<usize> {
    let count = instruction.operands.len();
    instruction.operands.iter().position(|operand| operand.role == Role::Opaque).unwrap_or(count)..count
}

fn needed_bound(module: &Analysis) -> u32 {
    module.instructions().filter_map(|(_, each)| each.id).max().map_or(0, |id| id.saturating_add(1))
}

/// The last decodable instruction, if it is in a function that has no end.
fn unfinished(module: &Analysis) -> Option<&Instruction> {
    let last = module.functions.last()?.range.clone().map(|at| &module[at]).rfind(|each| !is_loose(each))?;
    (last.op != Op::FunctionEnd).then_some(last)
}

static CLOSE: Move = Move::new("close a cut-off module", 0.8, Risk::Blind, |draft, _| {
    let module = draft.base;
    let end = module.module.instructions.len();
    draft.drop_odd_bytes();
    if let Some(last) = unfinished(module) {
        let function = module.functions.last()?;
        if let Some(block) = function.blocks.last().filter(|_| !last.is_terminator()) {
            draft.insert_before(end, Instruction::statement(Op::Return, []));
            draft.join(block.label);
        }
        // Blocks that were cut off come back as bare returns.
        let named = function.range.clone().map(|at| &module[at]).flat_map(|each| {
            let declared = each.ids().filter(|_| each.is_merge());
            declared.chain(each.targets()).map(|(_, label)| label)
        });
        let mut seen = rustc_hash::FxHashSet::default();
        for label in named.filter(|label| module.index_of(*label).is_none() && seen.insert(*label)) {
            draft.insert_before(end, Instruction::new(Op::Label, None, Some(label), []));
            draft.insert_before(end, Instruction::statement(Op::Return, []));
            draft.join(label);
        }
        draft.insert_before(end, Instruction::statement(Op::FunctionEnd, []));
    }
    let calls_lost_function =
        |each: &Instruction| each.op == Op::FunctionCall && module.index_of(each.word(0)).is_none();
    let names_lost_id = |each: &Instruction| each.is_weak(0) && module.index_of(each.word(0)).is_none();
    delete_where(draft, |each| is_loose(each) || calls_lost_function(each) || names_lost_id(each))
});

static DROP_UNKNOWN: Move =
    Move::new("drop unknown instructions", 0.5, Risk::Blind, |draft, _| delete_where(draft, is_unknown));

static FIX_BOUND: Move = Move::new("correct the bound", 0.8, Risk::Blind, |draft, _| {
    let bound = needed_bound(draft.base);
    draft.set_header(|header| header.bound = bound);
    Some(())
});

static DROP_ODD_BYTES: Move = Move::new("drop odd bytes", 0.6, Risk::Blind, |draft, _| {
    draft.drop_odd_bytes();
    Some(())
});

static DELETE_RAW: Move = Move::new("delete a raw instruction", 0.7, Risk::Blind, DELETE);

static DELETE_WORDS: Move = Move::new("delete raw words", 0.5, Risk::Blind, |draft, site| {
    let instruction = &draft.base[site.at];
    let words = opaque_words(instruction);
    let chosen = part(words.len(), site.number);
    draft.replace(site.at, instruction.without(|at| at >= words.start && chosen.contains(&(at - words.start))));
    Some(())
});
