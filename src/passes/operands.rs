//! Masks and optional operands.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::grammar::Mask;
use crate::module::{Instruction, Role};

/// Longer lists are only cut short, so that the edits stay linear in the module.
const SHORT_LIST: usize = 16;

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, instruction) in module.instructions().filter(|(_, each)| !has_list_of_its_own(each)) {
        let optional: Vec<u32> =
            (0..).zip(&instruction.operands).filter(|(_, o)| o.optional).map(|(position, _)| position).collect();
        let mut cuts = Vec::from_iter(
            [0, optional.len() / 2, optional.len().wrapping_sub(1)].into_iter().filter_map(|n| optional.get(n)),
        );
        cuts.dedup();
        edits.extend(
            cuts.into_iter().zip([0.6, 0.4, 0.35]).map(|(cut, chance)| TRUNCATE.at(at).number(*cut).chance(chance)),
        );
        if instruction.is_extended() && optional.len() <= SHORT_LIST {
            edits.extend(optional.iter().rev().skip(1).map(|position| DROP_ONE.at(at).number(*position)));
        }
        for (position, operand) in (0..).zip(&instruction.operands).filter(|(_, o)| matches!(o.role, Role::Mask(_))) {
            let shifts = Mask::bits(operand.word).map(u32::trailing_zeros);
            edits.extend(shifts.map(|shift| CLEAR_BIT.at(at).number(position * u32::BITS + shift)));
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
    let end = if instruction.op == Op::BranchConditional { 3 } else { site.number as usize };
    draft.replace(site.at, instruction.without(|position| position >= end));
    Some(())
});

static DROP_ONE: Move = Move::new("drop one operand", 0.3, Risk::Asks, |draft, site| {
    draft.replace(site.at, draft.base[site.at].without(|position| position == site.number as usize));
    Some(())
});

static CLEAR_BIT: Move = Move::new("clear a mask bit", 0.55, Risk::Asks, |draft, site| {
    let (position, bit) = ((site.number / u32::BITS) as usize, 1 << (site.number % u32::BITS));
    let instruction = &draft.base[site.at];
    let (Role::Mask(mask), word) = (instruction.operands[position].role, instruction.word(position)) else {
        return None;
    };
    let count = |bits| Mask::bits(bits).map(|bit| mask.operands(bit).map(|owned| owned.len())).sum::<Option<usize>>();
    let first = position + 1 + count(word & (bit - 1))?;
    let owned = first..first + count(bit)?;
    let mut cleared = instruction.without(|at| owned.contains(&at));
    cleared.operands[position].word &= !bit;
    draft.replace(site.at, cleared);
    Some(())
});
