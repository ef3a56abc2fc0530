//! Moves for what cannot be decoded.

use rustc_hash::FxHashSet;
use spirv::Op;

use super::renumber::RENUMBER;
use crate::analysis::{Analysis, Function};
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::view::OpFunctionCall;
use crate::module::{Form, Instruction, InstructionIndex, Role};

/// One of the specification's universal limits.
const HIGHEST_BOUND: u32 = 4_194_303;

/// Damage blinds the validator and most tools, so unless it is the bug it should go first.
pub fn mend(module: &Analysis) -> Vec<Edit> {
    let has = |is_damage: fn(&Instruction) -> bool| module.instructions().any(|(_, each)| is_damage(each));
    let mut edits = Vec::new();
    if has(is_loose) || !module.module.odd_bytes.is_empty() || unfinished(module).is_some() {
        edits.push(CLOSE.everywhere());
    }
    if has(is_unknown) {
        edits.push(DROP_UNKNOWN.everywhere());
    }
    if !(needed_bound(module)..=HIGHEST_BOUND).contains(&module.module.header.bound) {
        edits.push(FIX_BOUND.everywhere());
    }
    if needed_bound(module) > HIGHEST_BOUND && !has(Instruction::is_undecoded) {
        edits.push(RENUMBER.everywhere());
    }
    edits
}

pub fn raw(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    if !module.module.odd_bytes.is_empty() {
        edits.push(DROP_ODD_BYTES.everywhere());
    }
    for (at, instruction) in module.instructions() {
        if instruction.is_undecoded() || is_misplaced(module, at) {
            edits.push(DELETE_RAW.at(at).removing());
        }
        if instruction.form != Form::Loose {
            edits.extend(DELETE_WORDS.on_parts(at, opaque_words(instruction).len()));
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
fn is_misplaced(module: &Analysis, at: InstructionIndex) -> bool {
    let instruction = &module[at];
    match module.function_at(at) {
        Some(function) => {
            let belongs = matches!(instruction.op, Op::FunctionParameter | Op::FunctionEnd) || instruction.is_line();
            function.head().contains(at) && !belongs
        }
        None => {
            let in_a_section = instruction.is_weak(0) || instruction.id.is_some() || instruction.is_line();
            let stands_alone =
                matches!(instruction.op, Op::MemoryModel | Op::EntryPoint | Op::Capability | Op::Extension);
            !(in_a_section || stands_alone || instruction.is_source() || instruction.is_weak(1))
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
    let last = module.code(module.functions.last()?.range).iter().rfind(|each| !is_loose(each))?;
    (last.op != Op::FunctionEnd).then_some(last)
}

/// Deletes an instruction. If it is a terminator that the grammar lacks, its block returns instead.
pub fn delete_raw(draft: &mut Draft, at: InstructionIndex) -> Option<()> {
    if draft.base[at].is_unknown_terminator {
        draft.replace(at, Instruction::statement(Op::Return, []));
    } else {
        draft.delete(at);
    }
    Some(())
}

pub fn delete_raw_where(draft: &mut Draft, is_chosen: fn(&Instruction) -> bool) -> Option<()> {
    draft.base.instructions().filter(|(_, each)| is_chosen(each)).try_for_each(|(at, _)| delete_raw(draft, at))
}

static CLOSE: Move = Move::new("close a cut-off module", 0.8, Risk::Blind, |draft, _| {
    let module = draft.base;
    draft.drop_odd_bytes();
    if let Some(last) = unfinished(module) {
        finish_function(draft, module.functions.last()?, last);
    }
    let is_about_lost_id = |each: &Instruction| {
        let subject = OpFunctionCall::of(each).map(|call| call.callee).or(each.described_id());
        subject.is_some_and(|id| module.index_of(id).is_none())
    };
    draft.delete_where(|each| is_loose(each) || is_about_lost_id(each));
    Some(())
});

/// Ends the function at the end of the module, of which `last` is the last instruction that can be read.
fn finish_function(draft: &mut Draft, function: &Function, last: &Instruction) {
    let module = draft.base;
    let end = module.whole().end;
    if let Some(block) = function.blocks.last()
        && !last.is_terminator()
    {
        draft.insert_before(end, Instruction::statement(Op::Return, []));
        draft.join(block.label);
    }
    // Blocks that were cut off come back as bare returns.
    let mut seen = FxHashSet::default();
    for each in module.code(function.range) {
        let named: Vec<_> =
            if each.is_merge() { each.id_operands().collect() } else { each.branch_targets().collect() };
        for label in named.into_iter().map(|label| label.id) {
            if module.index_of(label).is_none() && seen.insert(label) {
                draft.insert_before(end, Instruction::label(label));
                draft.insert_before(end, Instruction::statement(Op::Return, []));
                draft.join(label);
            }
        }
    }
    draft.insert_before(end, Instruction::statement(Op::FunctionEnd, []));
}

static DROP_UNKNOWN: Move =
    Move::new("drop unknown instructions", 0.5, Risk::Blind, |draft, _| delete_raw_where(draft, is_unknown));

static FIX_BOUND: Move = Move::new("correct the bound", 0.8, Risk::Blind, |draft, _| {
    let bound = needed_bound(draft.base);
    draft.set_header(|header| header.bound = bound);
    Some(())
});

static DROP_ODD_BYTES: Move = Move::new("drop odd bytes", 0.6, Risk::Blind, |draft, _| {
    draft.drop_odd_bytes();
    Some(())
});

static DELETE_RAW: Move =
    Move::new("delete a raw instruction", 0.7, Risk::Blind, |draft, site| delete_raw(draft, site.at));

static DELETE_WORDS: Move = Move::new("delete raw words", 0.5, Risk::Blind, |draft, site| {
    let instruction = &draft.base[site.at];
    let words = opaque_words(instruction);
    draft.replace(site.at, instruction.without_items(words.start, 1, site.part()?.range(words.len())));
    Some(())
});
