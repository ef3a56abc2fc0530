//! Simpler constants, and fewer of them.

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use super::pass::{MERGE, partners};
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::{Id, Instruction, InstructionIndex, Operand};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut by_type: FxHashMap<Option<Id>, Vec<InstructionIndex>> = FxHashMap::default();
    for (at, constant) in module.global_instructions() {
        let is_in_use = || constant.id.is_some_and(|id| module.is_used(id) || module.acts_unused(constant));
        if !((constant.is_constant_or_undef() || constant.op == Op::String) && is_in_use()) {
            continue;
        }
        let earlier = by_type.entry(constant.ty).or_default();
        for other in partners(earlier) {
            edits.extend([merge(module, at, other), merge(module, other, at)]);
        }
        earlier.push(at);

        if let Some(ty) = constant.ty
            && !constant.operands.is_empty()
        {
            if module.allows_undef(ty) {
                edits.push(UNDEFINE.at(at));
            }
            // One word is not worth a run.
            if module.allows_null(ty) && (constant.op != Op::Constant || constant.operands.len() > 1) {
                edits.push(ZERO.at(at));
            }
        }
        if constant.op == Op::SpecConstantOp {
            let operand = constant.used_ids().find(|used| module.type_of(*used) == constant.ty);
            edits.extend(operand.and_then(|used| module.index_of(used)).map(|operand| BYPASS.at(at).other(operand)));
        }
        if frozen(constant).is_some() {
            edits.push(FREEZE.at(at));
        }
    }
    edits
}

/// Of two values the shorter should stay.
fn merge(module: &Analysis, old: InstructionIndex, new: InstructionIndex) -> Edit {
    let prefers_new = (module[new].word_count(), new) < (module[old].word_count(), old);
    MERGE_CONSTANTS.at(old).other(new).chance(if prefers_new { 0.6 } else { 0.4 })
}

fn frozen(constant: &Instruction) -> Option<Op> {
    match constant.op {
        Op::SpecConstant => Some(Op::Constant),
        Op::SpecConstantTrue => Some(Op::ConstantTrue),
        Op::SpecConstantFalse => Some(Op::ConstantFalse),
        Op::SpecConstantComposite => Some(Op::ConstantComposite),
        _ => None,
    }
}

fn redefine(draft: &mut Draft, at: InstructionIndex, op: Op, words: &[Operand]) -> Option<()> {
    let module = draft.base;
    for (decoration, _) in module.decorations_of_kind(module[at].id?, Decoration::SpecId) {
        draft.delete(decoration);
    }
    draft.replace(at, module[at].redefined(op, words.iter().copied()));
    Some(())
}

static MERGE_CONSTANTS: Move = Move::new("merge constants", 0.6, Risk::Asks, MERGE);

static BYPASS: Move = Move::new("bypass a constant operation", 0.6, Risk::Asks, MERGE);

static UNDEFINE: Move =
    Move::new("undefine a constant", 0.62, Risk::Asks, |draft, site| redefine(draft, site.at, Op::Undef, &[]));

static ZERO: Move =
    Move::new("zero a constant", 0.35, Risk::Asks, |draft, site| redefine(draft, site.at, Op::ConstantNull, &[]));

static FREEZE: Move = Move::new("freeze a specialization constant", 0.6, Risk::Asks, |draft, site| {
    let constant = &draft.base[site.at];
    redefine(draft, site.at, frozen(constant)?, &constant.operands)
});
