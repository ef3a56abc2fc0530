//! Single instructions in a function, and the values that they compute.

use spirv::Op;

use super::pass::{DELETE, MERGE};
use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::{Id, Instruction, InstructionIndex, TypedId, id};

/// How many instructions back a value of the same type is looked for.
const NEARBY: usize = 12;

pub fn delete(module: &Analysis) -> Vec<Edit> {
    let decoded = module.body_instructions().filter(|(_, each)| !each.is_undecoded());
    decoded.map(|(at, _)| DELETE_INSTRUCTION.at(at).removing()).collect()
}

/// The operands that can go once they are unused. A parameter cannot.
fn computed_operands(module: &Analysis, user: &Instruction) -> impl Iterator<Item = Id> {
    let is_computed = |id: &Id| module.is_local(*id) && module.type_of(*id).is_some();
    let is_parameter = |id: &Id| module.op_of(module.origin(*id)) == Op::FunctionParameter;
    user.used_ids().filter(move |id| is_computed(id) && !is_parameter(id))
}

pub fn bypass(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, instruction) in module.body_instructions() {
        let Some(TypedId { id: result, ty }) = instruction.typed_id() else { continue };
        if module.op_of(ty) == Op::TypeVoid {
            continue;
        }
        let is_plain_phi =
            instruction.op == Op::Phi && module.block_at(at).is_some_and(|each| !each.block.is_loop_header());
        if (is_plain_phi || module.decorations(result).next().is_some()) && module.allows_undef(ty) {
            edits.push(UNDEFINE.at(at));
        }
        if !module.is_used(result) {
            let is_variable = |id| module.definition(id).is_some_and(Instruction::is_variable);
            let variable = instruction.id_operands().find(|operand| is_variable(operand.id));
            edits.extend(variable.map(|variable| JUST_MENTION.at(at).operand(variable.position)));
            continue;
        }
        edits.extend(sources(module, at, ty).map(|source| BYPASS.at(at).other(source).removing()));
        if let Some(twin) = nearby(module, at, ty).find(|other| module[*other].op == instruction.op) {
            edits.push(SHARE.at(at).other(twin).removing());
        }
        if module.allows_null(ty) {
            edits.push(ZERO.at(at).removing());
        }
    }
    for (at, constant) in module.global_instructions().filter(|(_, global)| global.is_constant_or_undef()) {
        if constant.id.is_some_and(|id| (1..=NEARBY).contains(&module.mentions(id).len())) {
            edits.push(REUSE.at(at).chance(if constant.op == Op::Undef { 0.6 } else { 0.2 }));
        }
    }
    edits
}

/// Up to two values of type `ty` that the instruction is computed from, the nearest first.
fn sources(module: &Analysis, at: InstructionIndex, ty: Id) -> impl Iterator<Item = InstructionIndex> {
    let mut found = vec![at];
    let mut next = 0;
    while next < found.len() && found.len() < NEARBY {
        let user = found[next];
        next += 1;
        // Through a phi only its own operands, and through a constant nothing.
        if user != at && (module[user].op == Op::Phi || module.function_at(user).is_none()) {
            continue;
        }
        let operands = module[user].used_ids().filter(|id| module.type_of(*id).is_some()).take(NEARBY);
        for source in operands.filter_map(|id| module.index_of(id)) {
            if !found.contains(&source) {
                found.push(source);
            }
        }
    }
    let fits = move |source: &InstructionIndex| {
        module[*source].ty == Some(ty)
            && module[*source].op != Op::Undef
            && module.function_at(*source).is_none_or(|function| function.comes_before(*source, at))
    };
    found.into_iter().skip(1).filter(fits).take(2)
}

/// The values of type `ty` that are computed shortly before `at` on every path.
pub fn nearby(module: &Analysis, at: InstructionIndex, ty: Id) -> impl Iterator<Item = InstructionIndex> {
    let function = module.function_at(at);
    let fits = move |other: &InstructionIndex| {
        module[*other].ty == Some(ty)
            && module[*other].op != Op::Function
            && function.is_some_and(|function| function.comes_before(*other, at))
    };
    std::iter::successors(at.previous(), |other| other.previous()).take(NEARBY).filter(fits)
}

/// Where the evaluator knows what a scalar was, its users get that constant, and so compute what they did.
static DELETE_INSTRUCTION: Move = Move::new("delete", 0.5, Risk::Safe, |draft, site| {
    let instruction = &draft.base[site.at];
    if let Some(result) = instruction.typed_id()
        && draft.base.length(result.ty).is_none()
        && let Some(constant) = draft.traced_constant(result)
    {
        computed_operands(draft.base, instruction).for_each(|used| draft.release(used));
        return draft.bypass(site.at, constant);
    }
    DELETE(draft, site)
});

static BYPASS: Move = Move::new("bypass", 0.45, Risk::Safe, MERGE);

static SHARE: Move = Move::new("share a value", 0.3, Risk::Safe, MERGE);

static ZERO: Move = Move::new("make it zero", 0.1, Risk::Safe, |draft, site| {
    let zero = draft.new.zero(draft.base[site.at].ty?);
    draft.bypass(site.at, zero)
});

/// For a failure that needs some value to be defined in this block, or to have these decorations.
static UNDEFINE: Move = Move::new("undefine in place", 0.35, Risk::Asks, |draft, site| {
    let module = draft.base;
    let undefined = module[site.at].redefined(Op::Undef, []);
    if module[site.at].op == Op::Phi {
        draft.insert_before(module.after_phis(module.block_at(site.at)?.block), undefined);
        draft.delete(site.at);
    } else {
        draft.replace(site.at, undefined);
    }
    Some(())
});

/// For a failure that needs a variable to be used, no matter how.
static JUST_MENTION: Move = Move::new("just mention a variable", 0.3, Risk::Asks, |draft, site| {
    let instruction = &draft.base[site.at];
    let variable = instruction.operands[site.position()?].word;
    let copy = Instruction::value(Op::CopyObject, draft.base.type_of(variable)?, instruction.id?, [id(variable)]);
    draft.replace(site.at, copy);
    Some(())
});

/// Frees a constant by letting each user take a value that is computed anyway, at best one that it has already.
static REUSE: Move = Move::new("reuse a value", 0.6, Risk::Asks, |draft, site| {
    let module = draft.base;
    let constant = module[site.at].typed_id()?;
    for (at, user) in module.users(constant.id) {
        if user.op == Op::Phi {
            return None;
        }
        let sibling = user.used_ids().find(|id| module.is_local(*id) && module.type_of(*id) == Some(constant.ty));
        let value = sibling.or_else(|| module[nearby(module, at, constant.ty).next()?].id)?;
        for operand in user.id_operands().filter(|operand| operand.id == constant.id) {
            draft.set_operand(at, operand.position, value);
        }
    }
    draft.delete(site.at);
    Some(())
});
