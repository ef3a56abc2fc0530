//! Struct members, and aggregates that can give way to one of their elements.

use rustc_hash::FxHashSet;
use spirv::{Capability, Op};

use crate::analysis::Analysis;
use crate::edit::{Choice, Draft, Edit, Move, Risk};
use crate::module::view::{OpAccessChain, OpDecorate, OpTypeVector};
use crate::module::{Id, Instruction, InstructionIndex, Role};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, ty) in module.global_instructions() {
        match ty.op {
            Op::TypeStruct => {
                let (members, unused) = (ty.operands.len(), unused_members(module, ty).len());
                edits.extend(DROP_MEMBERS.on_parts(at, unused));
                if members > 0 && members - unused <= 1 {
                    edits.push(UNWRAP.at(at));
                }
                if unused > 0 && members > 1 {
                    edits.push(LEVEL_MEMBERS.at(at));
                }
            }
            Op::TypeArray | Op::TypeRuntimeArray => edits.push(UNWRAP.at(at)),
            Op::TypeVector | Op::TypeMatrix => edits.push(TO_ELEMENT.at(at)),
            _ => {}
        }
    }
    edits
}

/// The aggregates whose unwrapping would take an access chain along.
pub fn behind_chains(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, ty) in module.global_instructions() {
        let has_one_element = match ty.op {
            Op::TypeStruct => ty.operands.len() == 1,
            op => matches!(op, Op::TypeArray | Op::TypeRuntimeArray | Op::TypeVector | Op::TypeMatrix),
        };
        let mut chains =
            ty.id.iter().flat_map(|ty| module.picks(*ty)).filter_map(|pick| OpAccessChain::of(&module[pick.at]));
        if has_one_element && chains.any(|chain| chain.indices.len() == 1) {
            edits.push(UNWRAP_BUT_CHAIN.at(at));
        }
    }
    edits
}

/// Vectors that meet in one instruction, as in a conversion or a comparison, can only become scalars together.
pub fn together(module: &Analysis) -> Vec<Edit> {
    let counts: Vec<u32> = vectors(module).map(|(_, count)| count).collect();
    let mut lengths: Vec<u32> = counts.clone();
    lengths.sort_unstable();
    lengths.dedup();
    let is_shared = |length: &&u32| counts.iter().filter(|count| count == length).nth(1).is_some();
    let of_length = |length: &u32| TO_SCALARS.everywhere().choosing(Choice::Word(*length));
    let mut edits: Vec<Edit> = lengths.iter().filter(is_shared).map(of_length).collect();
    if lengths.len() > 1 {
        edits.push(TO_SCALARS.everywhere());
    }
    edits
}

/// The vector types with their lengths. Each is a step of a plan, and a module with more than these is far from done.
fn vectors(module: &Analysis) -> impl Iterator<Item = (Id, u32)> {
    const MOST: usize = 12;
    module.globals_of(Op::TypeVector).filter_map(|(_, ty)| Some((ty.id?, OpTypeVector::of(ty)?.count))).take(MOST)
}

/// Takes the instruction, since in a damaged module its id may also stand for a huge array.
pub fn unused_members(module: &Analysis, ty: &Instruction) -> Vec<u32> {
    let used: FxHashSet<u32> = ty.id.iter().flat_map(|id| module.picks(*id)).filter_map(|pick| pick.index).collect();
    (0..ty.operands.len() as u32).filter(|member| !used.contains(member)).collect()
}

/// Writes `number` to the operand at `position`, as a literal or as a constant like the one that is there.
pub fn set_number(draft: &mut Draft, at: InstructionIndex, position: usize, number: u32) -> Option<()> {
    let operand = draft.base[at].operands[position];
    let word = match operand.role {
        Role::Id => draft.new.integer(draft.base.type_of(operand.word)?, number),
        _ => number,
    };
    draft.set_operand(at, position, word);
    Some(())
}

static DROP_MEMBERS: Move = Move::new("drop members", 0.8, Risk::Asks, |draft, site| {
    let unused = unused_members(draft.base, &draft.base[site.at]);
    drop_members(draft, site.at, &unused[site.part()?.range(unused.len())])
});

/// Takes members that nothing picks, in ascending order, out of the struct at `definition`.
pub fn drop_members(draft: &mut Draft, definition: InstructionIndex, dropped: &[u32]) -> Option<()> {
    let module = draft.base;
    let ty = module[definition].id?;
    // The new number of a member that stays.
    let renumbered = |member: u32| dropped.binary_search(&member).err().map(|before| member - before as u32);

    let composites = module.values_of(ty).filter(|(_, value)| value.is_composite());
    for (at, instruction) in composites.chain([(definition, &module[definition])]) {
        draft.replace(at, instruction.without(|member| renumbered(member as u32).is_none()));
    }
    for (at, user) in module.mentioning(ty) {
        let Some(member) = user.member() else { continue };
        match renumbered(member) {
            None => draft.delete(at),
            Some(new) if new != member => draft.set_operand(at, OpDecorate::MEMBER, new),
            Some(_) => {}
        }
    }
    for pick in module.picks(ty) {
        let member = pick.index?;
        if let Some(new) = renumbered(member).filter(|new| *new != member) {
            set_number(draft, pick.at, pick.position, new)?;
        }
    }
    Some(())
}

/// Where a member is needed only to take up a place, it can do so with the type of one that is used.
static LEVEL_MEMBERS: Move = Move::new("give unused members a used type", 0.35, Risk::Asks, |draft, site| {
    let module = draft.base;
    let ty = module[site.at].id?;
    let used = module.element_type(ty, module.picks(ty).first()?.index)?;
    for member in unused_members(module, &module[site.at]) {
        draft.set_operand(site.at, member as usize, used);
    }
    for (at, _) in module.values_of(ty).filter(|(_, value)| value.is_composite()) {
        draft.delete(at);
    }
    Some(())
});

static UNWRAP: Move = Move::new("unwrap an aggregate", 0.45, Risk::Asks, |draft, site| unwrap(draft, site.at, false));

static TO_ELEMENT: Move = Move::new("vector to scalar", 0.6, Risk::Guess, |draft, site| unwrap(draft, site.at, false));

/// The vectors of the chosen length, or of all.
static TO_SCALARS: Move = Move::new("vectors to scalars", 0.5, Risk::Guess, |draft, site| {
    let mut chosen = vectors(draft.base).filter(|(_, count)| site.word().is_none_or(|length| length == *count));
    draft.plan(|plan| chosen.try_for_each(|(ty, _)| plan.step(|draft| unwrap(draft, draft.base.index_of(ty)?, false))))
});

/// For a failure that needs an access chain, which may well have no index.
static UNWRAP_BUT_CHAIN: Move =
    Move::new("unwrap but keep the chain", 0.3, Risk::Asks, |draft, site| unwrap(draft, site.at, true));

/// Replaces a composite type by the element that is picked from it, and takes that pick out of every path.
fn unwrap(draft: &mut Draft, at: InstructionIndex, keeps_chains: bool) -> Option<()> {
    let module = draft.base;
    let ty = module[at].id?;
    let picks = module.picks(ty);
    let index = picks.first().and_then(|pick| pick.index).unwrap_or(0);
    let element = module.element_type(ty, Some(index))?;
    for pick in picks {
        let instruction = &module[pick.at];
        let shorter = instruction.without(|position| position == pick.position);
        let is_only_pick = module.path(instruction)?.first == shorter.operands.len();
        match instruction.op {
            Op::ArrayLength | Op::UntypedArrayLengthKHR => return None,
            Op::AccessChain | Op::InBoundsAccessChain if keeps_chains => draft.replace(pick.at, shorter),
            Op::AccessChain | Op::InBoundsAccessChain | Op::CompositeExtract | Op::CompositeInsert if is_only_pick => {
                // The base, the composite, or the object that is inserted.
                let [whole] = instruction.leading()?;
                draft.bypass(pick.at, whole)?;
            }
            _ => draft.replace(pick.at, shorter),
        }
    }
    for (at, value) in module.values_of(ty) {
        if value.op == Op::ConstantNull && module.has_capability(Capability::Kernel) {
            let zero = draft.new.zero(element);
            draft.bypass(at, zero)?;
        } else if value.op == Op::VectorTimesScalar {
            draft.replace(at, value.redefined(Op::FMul, value.operands.clone()));
        } else if value.is_composite() || value.op == Op::VectorShuffle {
            let mut parts = value.operand_words().nth(index as usize).into_iter().chain(value.operand_words().next());
            match parts.find(|part| [Some(element), Some(ty)].contains(&module.type_of(*part))) {
                Some(part) => draft.bypass(at, part)?,
                None => draft.delete(at),
            }
        }
    }
    draft.bypass(at, element)
}
