//! Debug information: all of a kind at once, then piece by piece.

use spirv::Op;

use super::pass::{DELETE, MERGE};
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::view::OpExtInst;
use crate::module::{Instruction, id, literal};

/// `DebugInfoNone` has only its set and its number, which is 0 in every set of debug records.
const NO_RECORD_OPERANDS: usize = 2;

pub fn strip(module: &Analysis) -> Vec<Edit> {
    let has_several =
        |is_kind: fn(&Instruction) -> bool| module.instructions().filter(|(_, each)| is_kind(each)).nth(1).is_some();
    let mut edits = Vec::new();
    if has_several(Instruction::is_name) {
        edits.push(STRIP_NAMES.everywhere());
    }
    if has_several(Instruction::is_line) {
        edits.push(STRIP_LINES.everywhere());
    }
    if has_several(Instruction::is_source) {
        edits.push(STRIP_SOURCE.everywhere());
    } else {
        edits.extend(module.global_instructions().find(|(_, global)| global.is_source()).map(|(at, _)| DROP.at(at)));
    }
    let sets = module.global_instructions().filter(|(_, global)| global.imports_debug_set());
    edits.extend(sets.map(|(at, _)| STRIP_RECORDS.at(at)));
    edits
}

pub fn single(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, instruction) in module.instructions() {
        let is_lone_line = instruction.is_line() && module.block_at(at).is_none();
        if instruction.is_name() || instruction.is_source() || is_lone_line {
            edits.push(DROP.at(at));
        }
        if module.is_record(instruction) && instruction.id.is_some_and(|id| module.is_used(id)) {
            // A record can give way to its parent or base, and a debug type to void.
            let records =
                instruction.used_ids().filter(|id| module.definition(*id).is_some_and(Instruction::is_extended));
            let others = records.chain(instruction.ty).filter_map(|id| module.index_of(id));
            edits.extend(others.map(|other| BYPASS_RECORD.at(at).other(other)));
            edits.push(DROP_RECORD.at(at));
            if instruction.operands.len() > NO_RECORD_OPERANDS && module.block_at(at).is_none() {
                edits.push(NO_RECORD.at(at));
            }
        }
    }
    edits
}

fn strip_all(draft: &mut Draft, is_kind: fn(&Instruction) -> bool) -> Option<()> {
    draft.delete_where(is_kind);
    Some(())
}

static STRIP_NAMES: Move =
    Move::new("strip names", 0.96, Risk::Safe, |draft, _| strip_all(draft, Instruction::is_name));
static STRIP_LINES: Move =
    Move::new("strip lines", 0.96, Risk::Safe, |draft, _| strip_all(draft, Instruction::is_line));
static STRIP_SOURCE: Move =
    Move::new("strip source", 0.96, Risk::Safe, |draft, _| strip_all(draft, Instruction::is_source));
static STRIP_RECORDS: Move = Move::new("strip debug records", 0.7, Risk::Safe, DELETE);
static DROP: Move = Move::new("drop debug text", 0.9, Risk::Safe, DELETE);
static BYPASS_RECORD: Move = Move::new("bypass a record", 0.6, Risk::Guess, MERGE);
static DROP_RECORD: Move = Move::new("drop a record", 0.1, Risk::Safe, DELETE);

static NO_RECORD: Move = Move::new("make a record none", 0.4, Risk::Guess, |draft, site| {
    let record = &draft.base[site.at];
    let set = draft.base.definition(OpExtInst::of(record)?.set)?;
    if !set.first_text().contains("DebugInfo") {
        return None;
    }
    draft.replace(site.at, record.redefined(Op::ExtInst, [id(set.id?), literal(0)]));
    Some(())
});
