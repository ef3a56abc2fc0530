//! Smaller types, and fewer of them.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::pass::{MERGE, partners};
use super::structs::set_number;
use crate::analysis::Analysis;
use crate::edit::{Choice, Draft, Edit, Move, Resizing, Risk, Site};
use crate::module::view::{OpTypeArray, OpTypeNumber, OpTypeVector, OpVectorShuffle};
use crate::module::{Id, Instruction, InstructionIndex, grammar, literal};

const LONGEST_VECTOR: usize = 16;

/// Types that may be able to stand for each other.
#[derive(PartialEq, Eq, Hash)]
enum TypeFamily {
    Scalar,
    /// With one storage class and pointee.
    Pointer([u32; 2]),
    Opcode(Op),
}

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut groups: FxHashMap<TypeFamily, Vec<InstructionIndex>> = FxHashMap::default();
    let mut has_seen_wide = false;
    let first = |length| Choice::Resizing(Resizing { length, keeps_last: false });
    let last = |length| Choice::Resizing(Resizing { length, keeps_last: true });
    for (at, ty) in module.global_instructions().filter(|(_, global)| global.is_type()) {
        let length = ty.id.and_then(|id| module.length(id)).unwrap_or(0);
        let is_listed = || ty.id.is_some_and(|id| module.values_of(id).any(|(_, value)| lists_elements(value)));
        match ty.op {
            Op::TypeArray if length > 1 => {
                edits.push(RESIZE.at(at).choosing(first(1)).chance(0.6));
                if length > 3 {
                    edits.push(RESIZE.at(at).choosing(first(length / 2)));
                }
                if is_listed() {
                    edits.push(RESIZE.at(at).choosing(last(length.div_ceil(2))));
                }
            }
            Op::TypeVector | Op::TypeMatrix if length > 2 && is_listed() => {
                edits.push(RESIZE.at(at).choosing(first(2)));
                if !std::mem::replace(&mut has_seen_wide, true) {
                    edits.extend([first(2), last(2)].map(|choice| ALL_PAIRS.everywhere().choosing(choice)));
                }
            }
            Op::TypeInt | Op::TypeFloat => {
                if OpTypeNumber::of(ty).is_some_and(|number| number.width != 32) {
                    edits.push(NARROW.at(at));
                }
                edits.push(TO_BOOL.at(at));
            }
            Op::TypeImage | Op::TypeSampledImage => edits.push(TO_SAMPLER.at(at)),
            _ if ty.id.is_some_and(|id| is_exotic(module, id)) => edits.push(TO_BOOL.at(at)),
            _ => {}
        }
        let Some(family) = family(ty) else { continue };
        let group = groups.entry(family).or_default();
        for other in partners(group) {
            let is_twin = ty.op == module[other].op && ty.operand_words().eq(module[other].operand_words());
            let kind = if is_twin { &MERGE_TWINS } else { &MERGE_TYPES };
            edits.extend([kind.at(at).other(other), kind.at(other).other(at).chance(kind.chance - 0.1)]);
        }
        group.push(at);
    }
    edits
}

/// A type that no other move makes smaller, and that needs a capability of its own.
fn is_exotic(module: &Analysis, ty: Id) -> bool {
    let needs_capability = !grammar::enabling_capabilities(module.op_of(ty)).is_empty();
    needs_capability && !module.is_pointer(ty) && module.element_type(ty, None).is_none()
}

/// Whether an instruction gets shorter with its type.
fn lists_elements(value: &Instruction) -> bool {
    value.is_composite() || value.op == Op::VectorShuffle
}

fn family(ty: &Instruction) -> Option<TypeFamily> {
    match ty.op {
        Op::TypeVoid | Op::TypeFunction => None,
        Op::TypeInt | Op::TypeFloat | Op::TypeBool => Some(TypeFamily::Scalar),
        // All that an empty struct does is to be some type.
        Op::TypeStruct if ty.operands.is_empty() => Some(TypeFamily::Scalar),
        Op::TypePointer => ty.leading().map(TypeFamily::Pointer),
        op => Some(TypeFamily::Opcode(op)),
    }
}

static RESIZE: Move = Move::new("shorten", 0.4, Risk::Guess, resize);

/// Vectors and matrices that meet in one instruction can only shrink together.
static ALL_PAIRS: Move = Move::new("shorten all vectors", 0.5, Risk::Guess, |draft, site| {
    for (at, ty) in draft.base.global_instructions() {
        if OpTypeVector::of(ty).is_some_and(|vector| vector.count > 2) {
            resize(draft, Site { at, ..site })?;
        }
    }
    Some(())
});

fn resize(draft: &mut Draft, site: Site) -> Option<()> {
    let Choice::Resizing(resizing) = site.choice else { return None };
    let ty = &draft.base[site.at];
    let position = if ty.op == Op::TypeArray { OpTypeArray::LENGTH } else { OpTypeVector::COUNT };
    set_number(draft, site.at, position, resizing.length)?;
    refit_values(draft, ty.id?, resizing)
}

/// Fits the composites of type `ty`, and the indices into it, to a new length.
fn refit_values(draft: &mut Draft, ty: Id, Resizing { length, keeps_last }: Resizing) -> Option<()> {
    let module = draft.base;
    for pick in module.picks(ty).iter().filter(|pick| pick.index.is_some_and(|index| index >= length)) {
        set_number(draft, pick.at, pick.position, 0)?;
    }
    for (at, value) in module.values_of(ty) {
        // An invalid module can claim any length, which must not be spelt out.
        let length = (length as usize).min(value.operands.len().max(LONGEST_VECTOR));
        let operands = value.operands.iter().copied();
        if let Some(shuffle) = OpVectorShuffle::of(value) {
            // When vectors get shorter, only the first component is sure to be left.
            let kept = if length > shuffle.components.len() { shuffle.components } else { &[literal(0)] };
            let components = kept.iter().copied().cycle().take(length);
            draft.replace(at, value.with_operands(operands.take(OpVectorShuffle::COMPONENTS).chain(components)));
        } else if value.is_composite() && module.length(ty) == Some(value.operands.len() as u32) {
            let skipped = if keeps_last { value.operands.len().saturating_sub(length) } else { 0 };
            draft.replace(at, value.with_operands(operands.cycle().skip(skipped).take(length)));
        } else if value.is_composite() {
            draft.delete(at);
        }
    }
    Some(())
}

/// Constants keep their bits where the new type has as many, and are zero otherwise.
fn refit_constants(draft: &mut Draft, ty: Id, keeps_bits: bool) {
    let is_scalar = |op| matches!(op, Op::Constant | Op::SpecConstant | Op::ConstantTrue | Op::ConstantFalse);
    for (at, constant) in draft.base.values_of(ty).filter(|(_, value)| is_scalar(value.op)) {
        if keeps_bits {
            draft.replace(at, constant.without(|position| position > 0));
        } else {
            draft.replace(at, constant.redefined(Op::ConstantNull, []));
        }
    }
}

static NARROW: Move = Move::new("use 32 bits", 0.55, Risk::Guess, |draft, site| {
    let ty = &draft.base[site.at];
    draft.set_operand(site.at, OpTypeNumber::WIDTH, 32);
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

static MERGE_TWINS: Move = Move::new("merge equal types", 0.8, Risk::Asks, MERGE);

static MERGE_TYPES: Move = Move::new("merge types", 0.55, Risk::Guess, |draft, site| {
    let module = draft.base;
    let (old, new) = (module[site.at].id?, module[site.other].id?);
    if module.type_tree(new).contains(&old) {
        return None;
    }
    if let Some(vector) = OpTypeVector::of(&module[site.other]) {
        refit_values(draft, old, Resizing { length: vector.count, keeps_last: false })?;
    } else {
        let is_one_word = module.width(new).is_some_and(|width| width <= 32);
        refit_constants(draft, old, is_one_word && module.width(old) == module.width(new));
    }
    MERGE(draft, site)
});
