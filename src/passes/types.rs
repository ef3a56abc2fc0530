//! Smaller types, and fewer of them.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::structs::{set_index, values_of};
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::{Id, Instruction, literal};

/// Tells `resize` to keep the last elements of constants, not the first.
const KEEP_LAST: u32 = 1 << 31;
const LONGEST_VECTOR: usize = 16;

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut groups: FxHashMap<(Op, Option<Id>), Vec<usize>> = FxHashMap::default();
    let mut wide_seen = false;
    for (at, ty) in module.global_instructions().filter(|(_, global)| global.is_type()) {
        let length = ty.id.and_then(|id| module.length(id)).unwrap_or(0);
        let is_listed = || ty.id.is_some_and(|id| values_of(module, id).any(|(_, value)| lists_elements(value)));
        match ty.op {
            Op::TypeArray if length > 1 => {
                edits.push(RESIZE.at(at).number(1).chance(0.6));
                edits.extend((length > 3).then(|| RESIZE.at(at).number(length / 2)));
                edits.extend(is_listed().then(|| RESIZE.at(at).number(length.div_ceil(2) | KEEP_LAST)));
            }
            Op::TypeVector | Op::TypeMatrix if length > 2 && is_listed() => {
                edits.push(RESIZE.at(at).number(2));
                if !std::mem::replace(&mut wide_seen, true) {
                    edits.extend([2, 2 | KEEP_LAST].map(|length| ALL_PAIRS.everywhere().number(length)));
                }
            }
            Op::TypeInt | Op::TypeFloat => {
                edits.extend((ty.word(0) != 32).then(|| NARROW.at(at)));
                edits.push(TO_BOOL.at(at));
            }
            Op::TypeImage | Op::TypeSampledImage => edits.push(TO_SAMPLER.at(at)),
            _ => {}
        }
        // Each type is paired with the first and the previous of its group, which keeps the pairs linear.
        let group = groups.entry(group_of(ty)).or_default();
        let mut partners = Vec::from_iter(group.first().into_iter().chain(group.last()).copied());
        partners.dedup();
        for other in partners.into_iter().filter(|_| !matches!(ty.op, Op::TypeVoid | Op::TypeFunction)) {
            let is_twin = ty.op == module[other].op
                && ty.operands.iter().map(|o| o.word).eq(module[other].operands.iter().map(|o| o.word));
            let kind = if is_twin { &MERGE_TWINS } else { &MERGE_TYPES };
            edits.extend([kind.at(at).other(other), kind.at(other).other(at).chance(kind.chance - 0.1)]);
        }
        group.push(at);
    }
    edits
}

/// Whether an instruction gets shorter with its type.
fn lists_elements(value: &Instruction) -> bool {
    value.is_composite() || value.op == Op::VectorShuffle
}

/// Types that may be able to stand for each other.
fn group_of(ty: &Instruction) -> (Op, Option<Id>) {
    match ty.op {
        Op::TypeFloat | Op::TypeBool => (Op::TypeInt, None),
        Op::TypePointer => (Op::TypePointer, Some(ty.word(1) ^ ty.word(0).reverse_bits())),
        op => (op, None),
    }
}

static RESIZE: Move = Move::new("shorten", 0.4, Risk::Guess, |draft, site| resize(draft, site.at, site.number));

/// Vectors and matrices that meet in one instruction can only shrink together.
static ALL_PAIRS: Move = Move::new("shorten all vectors", 0.5, Risk::Guess, |draft, site| {
    let wide = draft
        .base
        .global_instructions()
        .filter(|(_, ty)| matches!(ty.op, Op::TypeVector | Op::TypeMatrix) && ty.word(1) > 2);
    wide.map(|(at, _)| at).try_for_each(|at| resize(draft, at, site.number))
});

fn resize(draft: &mut Draft, at: usize, number: u32) -> Option<()> {
    let module = draft.base;
    let (ty, length) = (module[at].id?, number & !KEEP_LAST);
    set_index(draft, at, 1, length)?;
    refit_values(draft, ty, length, number & KEEP_LAST != 0)
}

/// Fits the composites of type `ty`, and the indices into it, to a new length.
fn refit_values(draft: &mut Draft, ty: Id, length: u32, keeps_last: bool) -> Option<()> {
    let module = draft.base;
    for step in module.steps(ty).iter().filter(|step| step.index.is_some_and(|index| index >= length)) {
        set_index(draft, step.at, step.position, 0)?;
    }
    for (at, value) in values_of(module, ty) {
        // An invalid module can claim any length, which must not be spelt out.
        let length = (length as usize).min(value.operands.len().max(LONGEST_VECTOR));
        if value.op == Op::VectorShuffle {
            draft.replace(
                at,
                value.with_operands(value.operands.iter().copied().take(2).chain((0..length).map(|_| literal(0)))),
            );
        } else if value.is_composite() && module.length(ty) == Some(value.operands.len() as u32) {
            let skipped = if keeps_last { value.operands.len().saturating_sub(length) } else { 0 };
            draft.replace(at, value.with_operands(value.operands.iter().copied().cycle().skip(skipped).take(length)));
        } else if value.is_composite() {
            draft.delete(at);
        }
    }
    Some(())
}

/// Constants keep their bits where the new type has as many, and are zero otherwise.
fn refit_constants(draft: &mut Draft, ty: Id, keeps_bits: bool) {
    let is_scalar = |op| matches!(op, Op::Constant | Op::SpecConstant | Op::ConstantTrue | Op::ConstantFalse);
    for (at, constant) in values_of(draft.base, ty).filter(|(_, value)| is_scalar(value.op)) {
        let refitted = match keeps_bits {
            true => constant.without(|position| position > 0),
            false => constant.redefined(Op::ConstantNull, []),
        };
        draft.replace(at, refitted);
    }
}

static NARROW: Move = Move::new("use 32 bits", 0.55, Risk::Guess, |draft, site| {
    let ty = &draft.base[site.at];
    draft.set_operand(site.at, 0, 32);
    refit_constants(draft, ty.id?, ty.op == Op::TypeInt);
    Some(())
});

static TO_BOOL: Move = Move::new("use bool", 0.4, Risk::Guess, |draft, site| {
    let ty = &draft.base[site.at];
    draft.replace(site.at, ty.redefined(Op::TypeBool, []));
    refit_constants(draft, ty.id?, false);
    Some(())
});

/// The sampler is the smallest resource.
static TO_SAMPLER: Move = Move::new("use a sampler", 0.5, Risk::Guess, |draft, site| {
    draft.replace(site.at, draft.base[site.at].redefined(Op::TypeSampler, []));
    Some(())
});

static MERGE_TWINS: Move = Move::new("merge equal types", 0.8, Risk::Asks, super::MERGE);

static MERGE_TYPES: Move = Move::new("merge types", 0.55, Risk::Guess, |draft, site| {
    let module = draft.base;
    let (old, new) = (&module[site.at], &module[site.other]);
    (!module.type_tree(new.id?).contains(&old.id?)).then_some(())?;
    match old.op {
        Op::TypeVector | Op::TypeMatrix => refit_values(draft, old.id?, new.word(1), false)?,
        _ => refit_constants(draft, old.id?, new.op != Op::TypeBool && old.word(0) == new.word(0) && new.word(0) <= 32),
    }
    super::MERGE(draft, site)
});
