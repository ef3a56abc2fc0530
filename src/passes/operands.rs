//! Masks and optional operands.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Choice, Edit, Move, Risk};
use crate::module::grammar::Mask;
use crate::module::view::OpBranchConditional;
use crate::module::{Instruction, Operand, Role};

/// Longer lists are only cut short, so that the edits stay linear in the module.
const SHORT_LIST: usize = 16;

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, instruction) in module.instructions().filter(|(_, each)| !has_list_of_its_own(each)) {
        let positions = 0..instruction.operands.len();
        let optional: Vec<usize> = positions.filter(|position| instruction.operands[*position].optional).collect();
        if let (Some(first), Some(last)) = (optional.first(), optional.last()) {
            let mut cuts = vec![*first, optional[optional.len() / 2], *last];
            cuts.dedup();
            for (cut, chance) in cuts.into_iter().zip([0.6, 0.4, 0.35]) {
                edits.push(TRUNCATE.at(at).operand(cut).chance(chance));
            }
        }
        if instruction.is_extended() && optional.len() <= SHORT_LIST {
            edits.extend(optional.iter().rev().skip(1).map(|position| DROP_ONE.at(at).operand(*position)));
        }
        for (position, operand) in (0..).zip(&instruction.operands) {
            // The bits of a mask that has to be there are hints, and save no word unless they own an operand.
            let is_last = position as usize + 1 == instruction.operands.len();
            if matches!(operand.role, Role::Mask(_))
                && (operand.optional || (!is_last && instruction.op != Op::Function))
            {
                edits.extend(
                    Mask::bits(operand.word).map(|bit| CLEAR_BIT.at(at).choosing(Choice::MaskBit { position, bit })),
                );
            }
        }
    }
    edits
}

/// The length of these follows from a type or from control flow, or another pass looks after it.
fn has_list_of_its_own(instruction: &Instruction) -> bool {
    use Op::*;
    let follows_type = matches!(
        instruction.op,
        TypeStruct | TypeFunction | FunctionCall | VectorShuffle | CompositeExtract | CompositeInsert
    );
    follows_type
        || matches!(instruction.op, Phi | Switch | EntryPoint | GroupDecorate | GroupMemberDecorate)
        || instruction.is_composite()
        || instruction.derives_pointer()
}

static TRUNCATE: Move = Move::new("drop optional operands", 0.6, Risk::Asks, |draft, site| {
    let instruction = &draft.base[site.at];
    // Branch weights come in pairs.
    let end = if instruction.op == Op::BranchConditional { OpBranchConditional::WEIGHTS } else { site.position()? };
    draft.replace(site.at, instruction.without(|position| position >= end));
    Some(())
});

static DROP_ONE: Move = Move::new("drop one operand", 0.3, Risk::Asks, |draft, site| {
    let dropped = site.position()?;
    draft.replace(site.at, draft.base[site.at].without(|position| position == dropped));
    Some(())
});

static CLEAR_BIT: Move = Move::new("clear a mask bit", 0.55, Risk::Asks, |draft, site| {
    let Choice::MaskBit { position, bit } = site.choice else { return None };
    let (instruction, position) = (&draft.base[site.at], position as usize);
    let Operand { role: Role::Mask(mask), word, .. } = instruction.operands[position] else { return None };
    // The operands of the bits follow the mask, those of the lowest bit first.
    let count = |bits| Mask::bits(bits).map(|bit| mask.operands(bit).map(|owned| owned.len())).sum::<Option<usize>>();
    let first = position + 1 + count(word & (bit - 1))?;
    let owned = first..first + count(bit)?;
    let mut cleared = instruction.without(|position| owned.contains(&position));
    cleared.operands[position].word &= !bit;
    draft.replace(site.at, cleared);
    Some(())
});
