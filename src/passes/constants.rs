//! Simpler constants, and fewer of them.

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use super::MERGE;
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::{Id, Instruction, Operand, literal};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut by_type: FxHashMap<Option<Id>, Vec<usize>> = FxHashMap::default();
    let values = module.global_instructions().filter(|(_, each)| each.is_constant_or_undef() || each.op == Op::String);
    for (at, constant) in
        values.filter(|(_, each)| each.id.is_some_and(|id| module.is_used(id) || module.acts_unused(each)))
    {
        let earlier = by_type.entry(constant.ty).or_default();
        let mut partners = Vec::from_iter(earlier.first().into_iter().chain(earlier.last()).copied());
        partners.dedup();
        for other in partners {
            edits.extend([merge(module, at, other), merge(module, other, at)]);
        }
        earlier.push(at);

        let Some(ty) = constant.ty.filter(|_| constant.op != Op::Undef) else { continue };
        let is_large = !constant.operands.is_empty();
        edits.extend((is_large && module.allows_undef(ty)).then(|| UNDEFINE.at(at)));
        edits.extend((is_large && module.allows_null(ty)).then(|| ZERO.at(at)));
        let one = one(module, ty).filter(|one| constant.op != Op::Constant || (is_large && constant.word(0) > *one));
        edits.extend(one.filter(|_| is_large).map(|one| ONE.at(at).number(one)));
        edits.extend(frozen(constant).map(|_| FREEZE.at(at)));
    }
    edits
}

/// Of two values the shorter should stay.
fn merge(module: &Analysis, old: usize, new: usize) -> Edit {
    let prefers_new = (module[new].word_count(), new) < (module[old].word_count(), old);
    MERGE_CONSTANTS.at(old).other(new).chance(if prefers_new { 0.6 } else { 0.4 })
}

/// The word for 1 in a 32-bit number type.
fn one(module: &Analysis, ty: Id) -> Option<u32> {
    match module.definition(ty).filter(|ty| ty.word(0) == 32)?.op {
        Op::TypeInt => Some(1),
        Op::TypeFloat => Some(1.0_f32.to_bits()),
        _ => None,
    }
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

fn redefine(draft: &mut Draft, at: usize, op: Op, words: &[Operand]) -> Option<()> {
    let module = draft.base;
    let ids =
        module.decorations(module[at].id?).filter(|(_, each)| each.decoration() == Some(Decoration::SpecId as u32));
    ids.for_each(|(at, _)| draft.delete(at));
    draft.replace(at, module[at].redefined(op, words.iter().copied()));
    Some(())
}

static MERGE_CONSTANTS: Move = Move::new("merge constants", 0.6, Risk::Asks, MERGE);

static UNDEFINE: Move =
    Move::new("undefine a constant", 0.62, Risk::Asks, |draft, site| redefine(draft, site.at, Op::Undef, &[]));

static ZERO: Move =
    Move::new("zero a constant", 0.35, Risk::Asks, |draft, site| redefine(draft, site.at, Op::ConstantNull, &[]));

static ONE: Move = Move::new("make a constant 1", 0.3, Risk::Asks, |draft, site| {
    redefine(draft, site.at, Op::Constant, &[literal(site.number)])
});

static FREEZE: Move = Move::new("freeze a specialization constant", 0.6, Risk::Asks, |draft, site| {
    let constant = &draft.base[site.at];
    redefine(draft, site.at, frozen(constant)?, &constant.operands)
});
