//! Constants, and putting values together and taking them apart.

use spirv::Op;

use crate::evaluate::lower::arrangement::Arrangement;
use crate::evaluate::lower::builder::{Lowered, OrInvalid, Register, require};
use crate::evaluate::lower::operation::Operation;
use crate::evaluate::number::value::{Doubt, InstructionNumber, Origin, UndefinedKind, Value, low_bits};

pub fn lower(op: Op, it: &mut Operation) -> Option<Lowered> {
    use Op::*;
    Some(match op {
        Undef => fill(it, Value::unset(it.at)),
        ConstantNull => fill(it, Value::known(0)),
        Constant | SpecConstant | ConstantTrue | SpecConstantTrue | ConstantFalse | SpecConstantFalse => literal(it),
        ConstantComposite | SpecConstantComposite | CompositeConstruct => construct(it),
        ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT | CompositeConstructReplicateEXT => {
            replicate(it)
        }
        CopyObject | CopyLogical | ExpectKHR => copy(it),
        CompositeExtract => extract(it),
        CompositeInsert => insert(it),
        VectorShuffle => shuffle(it),
        Transpose => transpose(it),
        VectorExtractDynamic => extract_dynamic(it),
        VectorInsertDynamic => insert_dynamic(it),
        _ => return None,
    })
}

fn fill(it: &mut Operation, value: Value) -> Lowered {
    let result = it.result()?;
    it.builder.emit_fill(&result, value);
    Ok(())
}

fn literal(it: &mut Operation) -> Lowered {
    let bits = it.builder.constant(it.id.or_invalid()?).or_invalid()?;
    let mask = low_bits(it.result()?.number()?.width());
    fill(it, Value::known(bits & mask))
}

/// Sets each register of the result from another, or leaves it undefined.
fn gather(it: &mut Operation, sources: Vec<Option<usize>>) -> Lowered {
    let (result, unset) = (it.result()?, Value::unset(it.at));
    require(sources.len() == result.len())?;
    let start = result.start;
    it.emit(sources.len(), move |processor| {
        for (target, source) in (start..).zip(&sources) {
            processor.registers[target] = source.map_or(unset, |source| processor.registers[source]);
        }
    });
    Ok(())
}

fn construct(it: &mut Operation) -> Lowered {
    let (mut sources, wanted) = (Vec::new(), it.result()?.len());
    for &part in it.words {
        sources.extend(it.value(part)?.range().map(Some));
        require(sources.len() <= wanted)?;
    }
    gather(it, sources)
}

fn replicate(it: &mut Operation) -> Lowered {
    let ([part], result) = (it.arguments()?, it.result()?);
    gather(it, part.range().map(Some).cycle().take(result.len()).collect())
}

fn copy(it: &mut Operation) -> Lowered {
    let [original] = it.leading()?;
    let (source, result) = (it.value(original)?, it.result()?);
    if let Ok(mut pointer) = it.pointer(original) {
        pointer.register = result.single()?;
        it.builder.derived.insert(it.id.or_invalid()?, pointer);
    }
    if let Some(&rules) = it.builder.handle_rules.get(&original) {
        it.builder.handle_rules.insert(it.id.or_invalid()?, rules);
    }
    it.builder.emit_copy(&source, &result)
}

/// The part of `whole` that literal indexes lead to.
fn part_of(mut whole: Register, indexes: &[u32]) -> Lowered<Register> {
    for &index in indexes {
        let (part, times) = match whole.ty.count() {
            Some(count) if index < count => (Arrangement::REGISTERS.element(&whole.ty), index as usize),
            _ => (Arrangement::REGISTERS.member(&whole.ty, index as usize), 1),
        };
        let part = part.or_invalid()?;
        whole = Register { start: whole.start + part.distance as usize * times, ty: part.ty.clone() };
    }
    Ok(whole)
}

fn extract(it: &mut Operation) -> Lowered {
    let (&composite, indexes) = it.words.split_first().or_invalid()?;
    let (part, result) = (part_of(it.value(composite)?, indexes)?, it.result()?);
    it.builder.emit_copy(&part, &result)
}

fn insert(it: &mut Operation) -> Lowered {
    let (&[object, composite], indexes) = it.words.split_first_chunk().or_invalid()?;
    let (object, composite, result) = (it.value(object)?, it.value(composite)?, it.result()?);
    it.builder.emit_copy(&composite, &result)?;
    it.builder.emit_copy(&object, &part_of(result, indexes)?)
}

fn shuffle(it: &mut Operation) -> Lowered {
    let (&[first, second], components) = it.words.split_first_chunk().or_invalid()?;
    let both = it.value(first)?.range().chain(it.value(second)?.range());
    gather(it, components.iter().map(|component| both.clone().nth(*component as usize)).collect())
}

fn transpose(it: &mut Operation) -> Lowered {
    let [matrix] = it.arguments()?;
    matrix.number()?;
    let columns = matrix.ty.count().or_invalid()? as usize;
    let rows = matrix.len() / columns;
    gather(it, (0..matrix.len()).map(|place| Some(matrix.start + place % columns * rows + place / columns)).collect())
}

/// The component that a dynamic index picks, or else the undefined result.
fn component(index: Value, count: usize, at: InstructionNumber) -> Result<usize, Value> {
    match index.bit_doubt() {
        Doubt::Undefined(_) => Err(index),
        _ if index.bits < count as u64 => Ok(index.bits as usize),
        doubt => Err(Value::undefined(Origin { kind: UndefinedKind::OutOfBounds, at, is_certain: doubt.is_none() })),
    }
}

fn extract_dynamic(it: &mut Operation) -> Lowered {
    let [vector, index] = it.arguments()?;
    let (vector, index, result, at) = (vector.range(), index.single()?, it.result()?.single()?, it.at);
    it.emit(1, move |processor| {
        let index = processor.registers[index];
        processor.registers[result] = match component(index, vector.len(), at) {
            Ok(component) => processor.registers[vector.start + component].chosen_by(index.bit_doubt()),
            Err(undefined) => undefined,
        };
    });
    Ok(())
}

fn insert_dynamic(it: &mut Operation) -> Lowered {
    let ([vector, object, index], result) = (it.arguments()?, it.result()?);
    it.builder.emit_copy(&vector, &result)?;
    let (object, index, result, at) = (object.single()?, index.single()?, result.range(), it.at);
    it.emit(result.len(), move |processor| {
        let (object, index) = (processor.registers[object], processor.registers[index]);
        let result = &mut processor.registers[result.clone()];
        match component(index, result.len(), at) {
            Ok(component) => result[component] = object,
            Err(undefined) => return result.fill(undefined),
        }
        for value in result {
            *value = value.chosen_by(index.bit_doubt());
        }
    });
    Ok(())
}
