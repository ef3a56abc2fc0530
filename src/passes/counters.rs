//! The start, step and bound of a counted loop. They can only change together if the loop is still to run.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::view::{Incoming, OpBranchConditional};
use crate::module::{Id, InstructionIndex, id};

/// `for (value = start; value < bound; value += step)`, with any comparison, and counting up or down.
struct LoopCounter {
    phi: InstructionIndex,
    advance: InstructionIndex,
    comparison: InstructionIndex,
    start: Id,
    step: Id,
    bound: Id,
    leaves_if_true: bool,
}

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, _) in module.body_instructions().filter(|(_, each)| each.op == Op::Phi) {
        let Some(LoopCounter { start, step, bound, .. }) = LoopCounter::of(module, at) else { continue };
        if module.integer(step) == Some(0) {
            continue;
        }
        if start != step || bound != step {
            edits.push(ONE_TRIP.at(at));
        }
        if start != step && bound != step && start != bound {
            edits.push(COUNT_FROM_STEP.at(at));
        }
    }
    edits
}

/// If the instruction is the step of a counted loop: the loop's merge instruction, its counter and its test.
pub fn loop_counted_by(module: &Analysis, step: InstructionIndex) -> Option<[InstructionIndex; 3]> {
    let next = module[step].id.filter(|_| matches!(module[step].op, Op::IAdd | Op::ISub))?;
    let (phi, _) = module.users(next).find(|(_, user)| user.op == Op::Phi)?;
    let counter = LoopCounter::of(module, phi).filter(|counter| counter.advance == step)?;
    Some([module.block_at(phi)?.block.merge_instruction?, phi, counter.comparison])
}

impl LoopCounter {
    fn of(module: &Analysis, phi: InstructionIndex) -> Option<Self> {
        let value = module[phi].id?;
        let header = module.block_at(phi)?;
        let merge = header.function.merge_block(header.block).filter(|_| header.block.is_loop_header())?;
        let incoming = || Incoming::all(&module[phi]).map(|pair| pair.value);
        let start = incoming().find(|start| module.integer(*start).is_some())?;
        let next = incoming().find(|next| matches!(module.op_of(*next), Op::IAdd | Op::ISub))?;
        let advance = module.index_of(next)?;
        // Of two operands, the constant beside the counter.
        let constant_in = |at: InstructionIndex| {
            let [left, right] = module[at].leading()?;
            let other = if left == value || left == next { right } else { left };
            module.integer(other).map(|_| other)
        };
        module.users(value).chain(module.users(next)).find_map(|(comparison, user)| {
            let mut branches = module.users(user.id?).filter_map(|(_, user)| OpBranchConditional::of(user));
            let exit = branches.find(|branch| [branch.if_true, branch.if_false].contains(&merge.label))?;
            let (step, bound) = (constant_in(advance)?, constant_in(comparison)?);
            Some(Self { phi, advance, comparison, start, step, bound, leaves_if_true: exit.if_true == merge.label })
        })
    }

    /// Makes the loop count upwards from its step, for as long as the counter is at most `last`.
    fn count_up_to(&self, draft: &mut Draft, last: Id) -> Option<()> {
        let module = draft.base;
        let value = module[self.phi].id?;
        for start in module[self.phi].id_operands().filter(|operand| operand.id == self.start) {
            draft.set_operand(self.phi, start.position, self.step);
        }
        draft.replace(self.advance, module[self.advance].redefined(Op::IAdd, [id(value), id(self.step)]));
        let test = if self.leaves_if_true { Op::SGreaterThan } else { Op::SLessThanEqual };
        draft.replace(self.comparison, module[self.comparison].redefined(test, [id(value), id(last)]));
        Some(())
    }
}

/// One constant is then enough.
static ONE_TRIP: Move = Move::new("run a loop once", 0.35, Risk::Asks, |draft, site| {
    let counter = LoopCounter::of(draft.base, site.at)?;
    counter.count_up_to(draft, counter.step)
});

/// Two constants are then enough, and the loop makes as many trips as before.
static COUNT_FROM_STEP: Move = Move::new("count a loop from its step", 0.3, Risk::Asks, |draft, site| {
    use Op::*;
    let module = draft.base;
    let counter = LoopCounter::of(module, site.at)?;
    let signed = |constant| module.integer(constant).map(|word| word as i32);
    let (distance, step) = (signed(counter.bound)?.abs_diff(signed(counter.start)?), signed(counter.step)?);
    let step = u32::try_from(step).ok().filter(|step| *step > 0)?;
    let is_or_equal = matches!(
        module[counter.comparison].op,
        SLessThanEqual | ULessThanEqual | SGreaterThanEqual | UGreaterThanEqual
    );
    let trips = if is_or_equal == counter.leaves_if_true {
        distance.div_ceil(step)
    } else {
        (distance / step).checked_add(1)?
    };
    let ty = module.type_of(counter.step)?;
    let last = trips.checked_mul(step).filter(|last| last.checked_ilog2() < module.width(ty).map(|width| width - 1))?;
    let last = draft.new.integer(ty, last);
    counter.count_up_to(draft, last)
});
