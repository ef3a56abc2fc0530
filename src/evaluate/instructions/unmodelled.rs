//! Instructions with no meaning here. Their results are guesses, and so is whatever they might write.

use spirv::{Op, StorageClass};

use super::transfer;
use crate::evaluate::lower::arrangement::is_modelled;
use crate::evaluate::lower::builder::{Lowered, Register, is_atomic};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::number::value::{Doubt, Value, first_undefined};
use crate::module::{Id, grammar};

pub fn lower(op: Op, it: &mut Operation, ids: &[Id]) -> Lowered {
    if changes_nothing(op) {
        return Ok(());
    }
    let result = it.id.filter(|id| it.builder.is_value(*id)).map(|_| it.result()).transpose()?;
    let result = result.filter(|result| result.len() > 0);
    let mut may_write_anywhere = result.is_none() || is_atomic(op);
    let mut inputs = Vec::new();
    for &id in ids {
        if !it.builder.is_value(id) {
            continue;
        }
        let input = it.value(id)?;
        match it.pointer(id) {
            Ok(_) if only_reads(op) => {}
            Ok(pointer) if pointer.is_shared() => may_write_anywhere = true,
            Ok(pointer) if pointer.class != StorageClass::Input => {
                let guesses = it.builder.allocate(pointer.pointee.clone(), it.at)?;
                it.builder.emit_fill(&guesses, Value::guess(0));
                transfer::store(it, &pointer, &guesses)?;
                may_write_anywhere &= op != Op::Store;
            }
            _ => inputs.push(input),
        }
    }
    if let Some(result) = result {
        guess(op, it, &inputs, &result);
    }
    let at = it.at;
    it.emit(1, move |processor| {
        processor.diagnostics.unmodelled(at);
        if may_write_anywhere {
            processor.diagnostics.guess(at);
        }
    });
    Ok(())
}

fn changes_nothing(op: Op) -> bool {
    use Op::*;
    matches!(op, Line | NoLine | SelectionMerge | LoopMerge | LifetimeStart | LifetimeStop)
        || matches!(op, BeginInvocationInterlockEXT | EndInvocationInterlockEXT)
        || matches!(op, EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive | SetMeshOutputsEXT)
}

/// Whether it leaves alone what its pointer operands point to.
fn only_reads(op: Op) -> bool {
    let name = grammar::name(op);
    name.ends_with("AccessChain") || name.contains("Load") || op == Op::ImageTexelPointer
}

/// The guess is what a subgroup of one invocation would give, where that is easy to tell, and otherwise zero.
fn guess(op: Op, it: &mut Operation, inputs: &[Register], result: &Register) {
    let name = grammar::name(op);
    let is_of_subgroup = name.starts_with("Group") || name.starts_with("Subgroup");
    // The first operand of a group operation is its scope.
    let operands = inputs.get(usize::from(name.starts_with("Group"))..).unwrap_or_default();
    let own = operands.first().filter(|_| is_of_subgroup).map(Register::range).unwrap_or_default();
    let first_bits = u64::from(op == Op::GroupNonUniformElect);
    let width = result.number().map_or(0, |number| number.width());
    // It is not known which components it needs, so only an operand that is undefined in its first spoils the result.
    let firsts: Vec<usize> =
        inputs.iter().filter(|input| is_modelled(&input.ty)).filter_map(|input| input.range().next()).collect();
    let result = result.range();
    it.emit(result.len() + firsts.len(), move |processor| {
        let undefined = firsts.iter().find_map(|first| first_undefined(&[processor.registers[*first]]));
        for (index, register) in result.clone().enumerate() {
            let bits = own.clone().nth(index).map_or(first_bits, |source| processor.registers[source].bits);
            processor.registers[register] =
                undefined.unwrap_or(Value::guess(bits).cut_to(width)).chosen_by(Doubt::Unknown);
        }
    });
}
