//! Booleans, and choosing by them.

use spirv::Op;

use crate::evaluate::lower::builder::Lowered;
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::machine::diagnostics::Effect;
use crate::evaluate::number::value::{Origin, UndefinedKind, Value};

pub fn lower(op: Op, it: &mut Operation) -> Option<Lowered> {
    Some(match op {
        Op::LogicalNot => it.on_integers(|[a]| Some(!a.bits)),
        Op::LogicalEqual => it.on_integers(|[a, b]| Some((a.bits == b.bits).into())),
        Op::LogicalNotEqual => it.on_integers(|[a, b]| Some(a.bits ^ b.bits)),
        Op::LogicalAnd => pairwise(it, false),
        Op::LogicalOr => pairwise(it, true),
        Op::All => across(it, false),
        Op::Any => across(it, true),
        Op::IsHelperInvocationEXT => is_helper(it),
        Op::Select => select(it),
        Op::AssumeTrueKHR => assume(it),
        _ => return None,
    })
}

/// *And* if `decisive` is false, *or* if it is true. One operand that is known to be decisive makes the other irrelevant.
pub fn combine(a: Value, b: Value, decisive: bool) -> Value {
    let decided = Value::known(decisive.into());
    if a == decided || b == decided {
        return decided;
    }
    Value { bits: if decisive { a.bits | b.bits } else { a.bits & b.bits }, doubt: a.doubt.or(b.doubt) }
}

fn pairwise(it: &mut Operation, decisive: bool) -> Lowered {
    let (arguments, result) = (it.arguments()?, it.result()?);
    it.componentwise(&arguments, &result, move |[a, b]| combine(a, b, decisive))
}

fn across(it: &mut Operation, decisive: bool) -> Lowered {
    let ([vector], result) = (it.arguments()?, it.result()?.single()?);
    let vector = vector.range();
    it.emit(vector.len(), move |processor| {
        let components = processor.registers[vector.clone()].iter();
        processor.registers[result] =
            components.fold(Value::known((!decisive).into()), |so_far, next| combine(so_far, *next, decisive));
    });
    Ok(())
}

fn select(it: &mut Operation) -> Lowered {
    let (arguments, result) = (it.arguments()?, it.result()?);
    it.componentwise(&arguments, &result, |[condition, if_true, if_false]| {
        let (chosen, other) = if condition.bits != 0 { (if_true, if_false) } else { (if_false, if_true) };
        if chosen == other && !condition.doubt.is_undefined() { chosen } else { chosen.chosen_by(condition.doubt) }
    })
}

fn assume(it: &mut Operation) -> Lowered {
    let [condition] = it.arguments()?;
    let (condition, at) = (condition.single()?, it.at);
    it.emit(1, move |processor| {
        let Value { bits, doubt } = processor.registers[condition];
        if bits == 0 {
            let origin = Origin { kind: UndefinedKind::FalseAssumption, at, is_certain: doubt.is_none() };
            processor.diagnostics.report(origin, Effect::Immediate, at);
        }
    });
    Ok(())
}

/// The evaluator runs the invocation of a covered pixel, which is a helper only once it is demoted.
fn is_helper(it: &mut Operation) -> Lowered {
    let result = it.result()?.single()?;
    it.emit(1, move |processor| processor.registers[result] = Value::known(processor.is_discarded.into()));
    Ok(())
}
