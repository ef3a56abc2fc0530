//! The operations on which the lanes of a subgroup work together.

use std::ops::Range;

use spirv::{GroupOperation, Op, Scope};

use super::logic::combine;
use crate::analysis::declarations::ScalarType;
use crate::evaluate::lower::builder::{LowerError, Lowered, OrInvalid, Register, require};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::machine::program::SubgroupAction;
use crate::evaluate::machine::subgroups::{Meeting, below};
use crate::evaluate::number::format::FloatFormat;
use crate::evaluate::number::real::Real;
use crate::evaluate::number::value::{
    Doubt, Int, Origin, UndefinedKind, Value, first_undefined, joint_doubt, low_bits,
};

/// Gives `None` for any other instruction, and for one that is not modelled here.
pub fn subgroup_action(op: Op, it: &mut Operation) -> Lowered<Option<SubgroupAction>> {
    if !it.builder.has_subgroups {
        return Ok(None);
    }
    let words = it.words;
    let action = lower(op, it);
    it.words = words;
    let action = match action {
        Err(LowerError::Unmodelled) => return Ok(None),
        other => other?,
    };
    let result = it.result()?.range();
    // These only look at a ballot that they are given.
    let is_solitary =
        (Op::GroupNonUniformInverseBallot as u32..=Op::GroupNonUniformBallotFindMSB as u32).contains(&(op as u32));
    Ok(Some(Box::new(move |meeting| {
        action(meeting);
        if !meeting.is_complete && !is_solitary {
            for value in meeting.lanes.iter_mut().flat_map(|lane| &mut lane.registers[result.clone()]) {
                *value = value.chosen_by(Doubt::Unknown);
            }
        }
    })))
}

fn lower(op: Op, it: &mut Operation) -> Lowered<SubgroupAction> {
    use Op::*;
    if crate::module::grammar::name(op).starts_with("GroupNonUniform") {
        let scope = *it.words.split_off_first().or_invalid()?;
        if it.builder.constant(scope) != Some(Scope::Subgroup as u64) {
            return Err(LowerError::Unmodelled);
        }
    }
    match op {
        GroupNonUniformElect => {
            let result = it.result()?.single()?;
            Ok(Box::new(move |meeting| {
                for (position, lane) in meeting.lanes.iter_mut().enumerate() {
                    lane.registers[result] = Value::known((position == 0).into());
                }
            }))
        }
        GroupNonUniformAll | SubgroupAllKHR => vote(it, false),
        GroupNonUniformAny | SubgroupAnyKHR => vote(it, true),
        GroupNonUniformAllEqual | SubgroupAllEqualKHR => all_equal(it),

        GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => from_lane(it, false, |pick| Some(pick.first)),
        GroupNonUniformBroadcast | SubgroupReadInvocationKHR => from_lane(it, true, |pick| Some(pick.operand)),
        GroupNonUniformShuffle => from_lane(it, false, |pick| Some(pick.operand)),
        GroupNonUniformShuffleXor => from_lane(it, false, |pick| Some(pick.own ^ pick.operand)),
        GroupNonUniformShuffleUp => from_lane(it, false, |pick| pick.own.checked_sub(pick.operand)),
        GroupNonUniformShuffleDown => from_lane(it, false, |pick| pick.own.checked_add(pick.operand)),
        GroupNonUniformQuadBroadcast => {
            from_lane(it, true, |pick| (pick.operand < 4 && pick.size >= 4).then_some(pick.own & !3 | pick.operand))
        }
        GroupNonUniformQuadSwap => {
            from_lane(it, true, |pick| (pick.operand < 3 && pick.size >= 4).then(|| pick.own ^ (pick.operand + 1)))
        }
        GroupNonUniformRotateKHR => from_lane(it, true, |pick| {
            Some(pick.own / pick.size * pick.size + pick.own.wrapping_add(pick.operand) % pick.size)
        }),

        GroupNonUniformBallot | SubgroupBallotKHR => ballot(it),
        GroupNonUniformInverseBallot => on_ballot(it, |bits, own, _| Some(bits >> own & 1)),
        GroupNonUniformBallotBitExtract => on_ballot(it, |bits, _, index| Some(bits >> index? & 1)),
        GroupNonUniformBallotFindLSB => on_ballot(it, |bits, _, _| (bits != 0).then(|| bits.trailing_zeros().into())),
        GroupNonUniformBallotFindMSB => on_ballot(it, |bits, _, _| bits.checked_ilog2().map(u128::from)),
        GroupNonUniformBallotBitCount => match group_operation(it)? {
            GroupOperation::InclusiveScan => {
                on_ballot(it, |bits, own, _| Some((bits & below(own + 1)).count_ones().into()))
            }
            GroupOperation::ExclusiveScan => {
                on_ballot(it, |bits, own, _| Some((bits & below(own)).count_ones().into()))
            }
            _ => on_ballot(it, |bits, _, _| Some(bits.count_ones().into())),
        },

        GroupNonUniformIAdd => on_integers(it, |_| 0, |a, b| a.bits.wrapping_add(b.bits)),
        GroupNonUniformIMul => on_integers(it, |_| 1, |a, b| a.bits.wrapping_mul(b.bits)),
        GroupNonUniformUMin => on_integers(it, low_bits, |a, b| a.bits.min(b.bits)),
        GroupNonUniformUMax => on_integers(it, |_| 0, |a, b| a.bits.max(b.bits)),
        GroupNonUniformSMin => on_integers(it, |width| low_bits(width - 1), |a, b| a.signed().min(b.signed()) as u64),
        GroupNonUniformSMax => on_integers(it, |width| 1 << (width - 1), |a, b| a.signed().max(b.signed()) as u64),
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => on_integers(it, low_bits, |a, b| a.bits & b.bits),
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => on_integers(it, |_| 0, |a, b| a.bits | b.bits),
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => on_integers(it, |_| 0, |a, b| a.bits ^ b.bits),
        GroupNonUniformFAdd => on_floats(it, 0.0, |a, b| a + b),
        GroupNonUniformFMul => on_floats(it, 1.0, |a, b| a * b),
        GroupNonUniformFMin => on_floats(it, f64::INFINITY, Real::min),
        GroupNonUniformFMax => on_floats(it, f64::NEG_INFINITY, Real::max),
        _ => Err(LowerError::Unmodelled),
    }
}

fn group_operation(it: &mut Operation) -> Lowered<GroupOperation> {
    use GroupOperation::*;
    let operation = GroupOperation::from_u32(*it.words.split_off_first().or_invalid()?);
    operation
        .filter(|known| matches!(known, Reduce | InclusiveScan | ExclusiveScan | ClusteredReduce))
        .ok_or(LowerError::Unmodelled)
}

/// The first operand, whose type has to be one that the evaluator computes with.
fn value_operand(it: &mut Operation) -> Lowered<(Register, ScalarType)> {
    let [value] = it.arguments()?;
    let number = value.number().map_err(|_| LowerError::Unmodelled)?;
    Ok((value, number))
}

/// The register of a scalar operand that the instruction may lack.
fn optional_scalar(it: &mut Operation, position: usize) -> Lowered<Option<usize>> {
    it.words.get(position).map(|id| it.value(*id)?.single()).transpose()
}

fn cluster_size(it: &Operation, position: usize) -> Lowered<Option<u32>> {
    let size = |id: &u32| it.builder.declarations.number(*id).filter(|size| size.is_power_of_two()).or_invalid();
    it.words.get(position).map(size).transpose()
}

fn give_to_all(meeting: &mut Meeting, register: usize, value: Value) {
    meeting.lanes.iter_mut().for_each(|lane| lane.registers[register] = value);
}

fn vote(it: &mut Operation, decisive: bool) -> Lowered<SubgroupAction> {
    let (predicate, result) = (value_operand(it)?.0.single()?, it.result()?.single()?);
    Ok(Box::new(move |meeting| {
        let votes = meeting.lanes.iter().map(|lane| lane.registers[predicate]);
        let outcome = votes.fold(Value::known((!decisive).into()), |so_far, next| combine(so_far, next, decisive));
        give_to_all(meeting, result, outcome);
    }))
}

fn all_equal(it: &mut Operation) -> Lowered<SubgroupAction> {
    let ((value, number), result) = (value_operand(it)?, it.result()?.single()?);
    let (components, format) = (value.range(), FloatFormat::of_width(number.bits));
    let is_equal = move |a: Value, b: Value| match first_undefined(&[a, b]) {
        Some(undefined) => undefined,
        None if number.is_float() => super::float::compared(Real::read(a, format), Real::read(b, format), f64::eq),
        None => Value { bits: (a.bits == b.bits).into(), doubt: joint_doubt(&[a, b]) },
    };
    Ok(Box::new(move |meeting| {
        let mut outcome = Value::known(1);
        for lane in &meeting.lanes[1..] {
            for component in components.clone() {
                outcome =
                    combine(outcome, is_equal(meeting.lanes[0].registers[component], lane.registers[component]), false);
            }
        }
        give_to_all(meeting, result, outcome);
    }))
}

/// What decides from which lane a value comes.
struct Pick {
    own: u64,
    /// The lowest lane that takes part.
    first: u64,
    operand: u64,
    /// Of the cluster, or else of the subgroup.
    size: u64,
}

/// Gives each lane the value of the lane that `source` picks. That is undefined if the lane does not take part.
fn from_lane(it: &mut Operation, is_operand_uniform: bool, source: fn(Pick) -> Option<u64>) -> Lowered<SubgroupAction> {
    let ((value, _), result) = (value_operand(it)?, it.result()?);
    require(value.len() == result.len())?;
    let (operand, cluster, at) = (optional_scalar(it, 1)?, cluster_size(it, 2)?, it.at);
    Ok(Box::new(move |meeting| {
        let size = cluster.unwrap_or(meeting.size);
        let operand_of = |meeting: &Meeting, position: usize| {
            operand.map_or(Value::known(0), |operand| meeting.lanes[position].registers[operand])
        };
        for position in 0..meeting.lanes.len() {
            let operand = operand_of(meeting, position);
            let [own, first] = [position, 0].map(|position| meeting.lanes[position].seat.lane.into());
            let is_allowed =
                size <= meeting.size && (!is_operand_uniform || operand.bits == operand_of(meeting, 0).bits);
            let picked = source(Pick { own, first, operand: operand.bits, size: size.into() }).filter(|_| is_allowed);
            let from = picked
                .and_then(|picked| meeting.lanes.binary_search_by_key(&picked, |lane| lane.seat.lane.into()).ok());
            let missing = Value::undefined(Origin::new(UndefinedKind::Domain, at));
            for (component, target) in value.range().zip(result.range()) {
                let taken = from.map_or(missing, |from| meeting.lanes[from].registers[component]);
                meeting.lanes[position].registers[target] = taken.chosen_by(operand.bit_doubt());
            }
        }
    }))
}

fn ballot(it: &mut Operation) -> Lowered<SubgroupAction> {
    let (predicate, result) = (value_operand(it)?.0.single()?, it.result()?);
    require(result.len() == 4)?;
    Ok(Box::new(move |meeting| {
        let mut words = [Value::known(0); 4];
        for lane in meeting.lanes.iter() {
            let (vote, word) = (lane.registers[predicate], &mut words[lane.seat.lane as usize / 32]);
            *word =
                Value { bits: word.bits | (vote.bits & 1) << (lane.seat.lane % 32), doubt: word.doubt.or(vote.doubt) };
        }
        for (register, word) in result.range().zip(words) {
            give_to_all(meeting, register, word);
        }
    }))
}

/// `compute` gets a ballot's bits for the lanes of the subgroup, the own lane, and the lane that an operand names.
fn on_ballot(it: &mut Operation, compute: fn(u128, u32, Option<u32>) -> Option<u128>) -> Lowered<SubgroupAction> {
    let (ballot, index, result) = (value_operand(it)?.0, optional_scalar(it, 1)?, it.result()?.single()?);
    require(ballot.len() == 4)?;
    let (start, at) = (ballot.start, it.at);
    Ok(Box::new(move |meeting| {
        let words: Range<usize> = start..start + meeting.size.div_ceil(32) as usize;
        for lane in meeting.lanes.iter_mut() {
            let (words, index) =
                (&lane.registers[words.clone()], index.map_or(Value::known(0), |index| lane.registers[index]));
            let bits =
                words.iter().rfold(0, |high, word| high << 32 | u128::from(word.bits as u32)) & below(meeting.size);
            let named = u32::try_from(index.bits).ok().filter(|named| *named < meeting.size);
            let outside = Value::undefined(Origin::new(UndefinedKind::Domain, at));
            let computed = compute(bits, lane.seat.lane, named).map_or(outside, |bits| Value::known(bits as u64));
            lane.registers[result] = computed.chosen_by(joint_doubt(words).or(index.bit_doubt()));
        }
    }))
}

fn on_integers(it: &mut Operation, identity: fn(u32) -> u64, compute: fn(Int, Int) -> u64) -> Lowered<SubgroupAction> {
    let width = it.result()?.number()?.width();
    accumulate(it, Value::known(identity(width)), move |a, b| {
        let bits = compute(Int { bits: a.bits, width }, Int { bits: b.bits, width });
        Value { bits: bits & low_bits(width), doubt: joint_doubt(&[a, b]) }
    })
}

/// A range allows for every order of a sum or a product, so the order that a driver takes does not matter.
fn on_floats(it: &mut Operation, identity: f64, compute: fn(Real, Real) -> Real) -> Lowered<SubgroupAction> {
    let result = it.result()?;
    let (format, write) = (it.format(&result).map_err(|_| LowerError::Unmodelled)?, it.float_writer());
    accumulate(it, format.exposed(Value::known(format.encode(identity))), move |a, b| {
        first_undefined(&[a, b]).unwrap_or_else(|| write(compute(Real::read(a, format), Real::read(b, format))))
    })
}

/// A reduction or a scan.
fn accumulate(
    it: &mut Operation,
    identity: Value,
    join: impl Fn(Value, Value) -> Value + 'static,
) -> Lowered<SubgroupAction> {
    let operation = group_operation(it)?;
    let ((value, _), result, cluster, at) = (value_operand(it)?, it.result()?, cluster_size(it, 1)?, it.at);
    require(value.len() == result.len())?;
    Ok(Box::new(move |meeting| {
        let size = cluster.unwrap_or(meeting.size);
        if size > meeting.size {
            meeting.diagnostics.violate(UndefinedKind::Domain, at);
        }
        for lanes in meeting.lanes.chunk_by_mut(|a, b| a.seat.lane / size == b.seat.lane / size) {
            for (component, target) in value.range().zip(result.range()) {
                let mut so_far = None;
                for lane in lanes.iter_mut() {
                    let own = lane.registers[component];
                    let inclusive = so_far.map_or(own, |so_far| join(so_far, own));
                    lane.registers[target] =
                        if operation == GroupOperation::ExclusiveScan { so_far.unwrap_or(identity) } else { inclusive };
                    so_far = Some(inclusive);
                }
                if matches!(operation, GroupOperation::Reduce | GroupOperation::ClusteredReduce) {
                    lanes.iter_mut().for_each(|lane| lane.registers[target] = so_far.unwrap_or(identity));
                }
            }
        }
    }))
}
