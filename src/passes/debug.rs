//! Debug information: all of a kind at once, then piece by piece.

use spirv::Op;

use super::{DELETE, MERGE, delete_where};
use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::{Instruction, grammar};

fn is_name(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Name | Op::MemberName)
}

pub fn is_source(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed)
}

pub fn strip(module: &Analysis) -> Vec<Edit> {
    let has =
        |is_kind: fn(&Instruction) -> bool| module.instructions().filter(|(_, each)| is_kind(each)).nth(1).is_some();
    let kinds =
        [(has(is_name), &STRIP_NAMES), (has(Instruction::is_line), &STRIP_LINES), (has(is_source), &STRIP_SOURCE)];
    let sets = module.globals_of(Op::ExtInstImport).filter(|(_, import)| grammar::is_debug_set(&import.first_text()));
    let lone_source = module.global_instructions().filter(|(_, global)| is_source(global) && !kinds[2].0);
    (kinds.into_iter().filter(|(applies, _)| *applies).map(|(_, kind)| kind.everywhere()))
        .chain(lone_source.map(|(at, _)| DROP.at(at)))
        .chain(sets.map(|(at, _)| STRIP_RECORDS.at(at)))
        .collect()
}

pub fn single(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, instruction) in module.instructions() {
        let is_lone_line = instruction.is_line() && module.block_at(at).is_none();
        if is_name(instruction) || is_source(instruction) || is_lone_line {
            edits.push(DROP.at(at));
        }
        if module.is_record(instruction) && instruction.id.is_some_and(|id| module.is_used(id)) {
            // A record can give way to its parent or base, and a debug type to void.
            let records = instruction
                .ids()
                .map(|(_, id)| id)
                .filter(|id| module.definition(*id).is_some_and(Instruction::is_extended));
            let others = records.chain(instruction.ty).filter_map(|id| module.index_of(id));
            edits.extend(others.map(|other| BYPASS_RECORD.at(at).other(other)));
            edits.push(DROP_RECORD.at(at));
        }
    }
    edits
}

static STRIP_NAMES: Move = Move::new("strip names", 0.96, Risk::Safe, |draft, _| delete_where(draft, is_name));
static STRIP_LINES: Move =
    Move::new("strip lines", 0.96, Risk::Safe, |draft, _| delete_where(draft, Instruction::is_line));
static STRIP_SOURCE: Move = Move::new("strip source", 0.96, Risk::Safe, |draft, _| delete_where(draft, is_source));
static STRIP_RECORDS: Move = Move::new("strip debug records", 0.7, Risk::Safe, DELETE);
static DROP: Move = Move::new("drop debug text", 0.9, Risk::Safe, DELETE);
static BYPASS_RECORD: Move = Move::new("bypass a record", 0.6, Risk::Guess, MERGE);
static DROP_RECORD: Move = Move::new("drop a record", 0.1, Risk::Safe, DELETE);
