//! Cheaper ways to give a value a user, or an operand that is not constant.

use spirv::Op;

use super::instructions::nearby;
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk, Site};
use crate::module::view::{OpLoad, OpStore};
use crate::module::{Id, IdOperand, Instruction, InstructionIndex, id};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, instruction) in module.body_instructions() {
        if let Some(store) = OpStore::of(instruction)
            && module.is_local(store.object)
            && module.is_scratch(store.pointer)
            && module.derivation(store.pointer).all(|pointer| module.users(pointer).count() == 1)
        {
            edits.extend([COPY.at(at), USE_TWICE.at(at)]);
        }
        if instruction.op == Op::Load {
            edits.extend(phi_for(module, instruction).map(|phi| TAKE_PHI.at(at).other(phi)));
        }
    }
    edits
}

/// A phi or parameter near the first user of a value, which all its users could take instead.
fn phi_for(module: &Analysis, value: &Instruction) -> Option<InstructionIndex> {
    let value = value.typed_id()?;
    let (first, _) = module.users(value.id).next()?;
    let function = module.function_at(first)?;
    let phi =
        nearby(module, first, value.ty).find(|other| matches!(module[*other].op, Op::Phi | Op::FunctionParameter))?;
    module.users(value.id).all(|(at, user)| user.op != Op::Phi && function.comes_before(phi, at)).then_some(phi)
}

/// Pairs up the instructions of each block that combine one computed value with a constant.
pub fn combine(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for each in module.blocks() {
        let mut waiting: Option<InstructionIndex> = None;
        for at in module.body(each.block).filter(|at| HalfUsed::of(module, &module[*at]).is_some()) {
            if let Some(earlier) = waiting.take_if(|earlier| module[*earlier].ty == module[at].ty) {
                edits.push(HAND_OVER.at(earlier).other(at));
            } else if module[at].id.is_some_and(|id| !module.is_used(id)) {
                waiting = Some(at);
            }
        }
    }
    edits
}

/// The two operands of an operation on one type, of which only one is computed.
struct HalfUsed {
    computed: Id,
    constant: IdOperand,
}

impl HalfUsed {
    fn of(module: &Analysis, instruction: &Instruction) -> Option<Self> {
        let has_one_type = instruction.used_ids().all(|used| module.type_of(used) == instruction.ty);
        if instruction.operands.len() != 2 || !has_one_type {
            return None;
        }
        let computed = instruction.used_ids().find(|used| module.is_local(*used))?;
        Some(Self { computed, constant: instruction.id_operands().find(|operand| !module.is_local(operand.id))? })
    }
}

/// An instruction that is only there to use a value goes, and a later one uses that value in place of a constant.
static HAND_OVER: Move = Move::new("hand an operand to another user", 0.5, Risk::Asks, |draft, site| {
    let module = draft.base;
    let (giver, taker) = (HalfUsed::of(module, &module[site.at])?, HalfUsed::of(module, &module[site.other])?);
    draft.set_operand(site.other, taker.constant.position, giver.computed);
    draft.delete(site.at);
    Some(())
});

/// Replaces a store by `op`, with the stored value as each of its `count` operands.
fn use_instead(draft: &mut Draft, site: Site, op: Op, count: usize) -> Option<()> {
    let store = OpStore::of(&draft.base[site.at])?;
    let (ty, result) = (draft.base.type_of(store.object)?, draft.new.fresh_id());
    draft.replace(site.at, Instruction::value(op, ty, result, std::iter::repeat_n(id(store.object), count)));
    draft.release(store.pointer);
    Some(())
}

static COPY: Move =
    Move::new("copy instead of storing", 0.3, Risk::Asks, |draft, site| use_instead(draft, site, Op::CopyObject, 1));

/// A translator writes out a value that has two uses, where it would drop one that is only copied.
static USE_TWICE: Move = Move::new("add instead of storing", 0.25, Risk::Asks, |draft, site| {
    let module = draft.base;
    let op = match module.scalar(module.type_of(OpStore::of(&module[site.at])?.object)?)?.op {
        Op::TypeInt => Op::IAdd,
        Op::TypeFloat => Op::FAdd,
        Op::TypeBool => Op::LogicalOr,
        _ => return None,
    };
    use_instead(draft, site, op, 2)
});

/// A load is often there only so that a value is not constant, and a phi or a parameter is not either.
static TAKE_PHI: Move = Move::new("take a phi for a load", 0.35, Risk::Asks, |draft, site| {
    draft.release(OpLoad::of(&draft.base[site.at])?.pointer);
    draft.bypass(site.at, draft.base[site.other].id?)
});
