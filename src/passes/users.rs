//! Cheaper ways to give a value a user, or an operand that is not constant.

use spirv::Op;

use super::instructions::nearby;
use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::view::{OpLoad, OpStore};
use crate::module::{Id, IdOperand, Instruction, InstructionIndex, id};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, instruction) in module.body_instructions() {
        if let Some(store) = OpStore::of(instruction)
            && module.is_local(store.object)
            && module.derivation(store.pointer).all(|pointer| module.users(pointer).nth(1).is_none())
        {
            edits.push(COPY.at(at).chance(if module.is_scratch(store.pointer) { 0.3 } else { 0.1 }));
        }
        if let Some(result) = instruction.id
            && let Some(operand) = only_computed_operand(module, instruction)
        {
            let keeps_type = module.type_of(operand.id) == instruction.ty;
            let is_idle = |id| id == operand.id || module.op_of(id) == Op::Undef;
            if !module.is_used(result) && !keeps_type && instruction.operands.len() == 1 {
                edits.push(JUST_COPY.at(at).operand(operand.position));
            } else if module.is_used(result)
                && keeps_type
                && instruction.operands.len() > 1
                && instruction.used_ids().all(is_idle)
            {
                edits.push(NEGATE.at(at).operand(operand.position));
            }
        }
        if instruction.op == Op::Load {
            edits.extend(phi_for(module, instruction).map(|phi| TAKE_PHI.at(at).other(phi)));
        }
    }
    edits
}

/// The one value that an operation takes from another, if it has no other use.
fn only_computed_operand(module: &Analysis, user: &Instruction) -> Option<IdOperand> {
    let is_computed = |id| module.is_local(id) && module.type_of(id).is_some_and(|ty| !module.is_pointer(ty));
    let mut computed = user.id_operands().filter(|operand| is_computed(operand.id));
    let first = computed.next().filter(|_| !matches!(user.op, Op::Phi | Op::CopyObject))?;
    let is_only_user = module.users(first.id).all(|(_, other)| other.id == user.id);
    (is_only_user && computed.all(|other| other.id == first.id)).then_some(first)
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

static COPY: Move = Move::new("copy instead of storing", 0.3, Risk::Asks, |draft, site| {
    let store = OpStore::of(&draft.base[site.at])?;
    let (ty, result) = (draft.base.type_of(store.object)?, draft.new.fresh_id());
    draft.replace(site.at, Instruction::value(Op::CopyObject, ty, result, [id(store.object)]));
    draft.release(store.pointer);
    Some(())
});

/// For a failure that needs a value to have some user, which now is a conversion, say.
static JUST_COPY: Move = Move::new("copy instead of computing", 0.1, Risk::Asks, |draft, site| {
    let user = &draft.base[site.at];
    let value = user.operands[site.position()?].word;
    draft.replace(site.at, Instruction::value(Op::CopyObject, draft.base.type_of(value)?, user.id?, [id(value)]));
    Some(())
});

/// For a failure that needs some operation between a value and its user.
static NEGATE: Move = Move::new("use a unary operation", 0.1, Risk::Asks, |draft, site| {
    let operation = &draft.base[site.at];
    let op = match draft.base.scalar(operation.ty?)?.op {
        Op::TypeInt => Op::SNegate,
        Op::TypeFloat => Op::FNegate,
        Op::TypeBool => Op::LogicalNot,
        _ => return None,
    };
    draft.replace(site.at, operation.redefined(op, [id(operation.operands[site.position()?].word)]));
    Some(())
});

/// A load is often there only so that a value is not constant, and a phi or a parameter is not either.
static TAKE_PHI: Move = Move::new("take a phi for a load", 0.35, Risk::Asks, |draft, site| {
    draft.release(OpLoad::of(&draft.base[site.at])?.pointer);
    draft.bypass(site.at, draft.base[site.other].id?)
});
