//! A twin of a test case: the same code with other ids, at other positions, in a module of another size.

use spirv::{Op, StorageClass};

use super::line::Line;
use super::line_kind;
use crate::input::TestCase;
use crate::module::{Id, Instruction, Module, id, literal};

/// Added to each id of the first module, and twice that in the second. No position moves by as much.
const ID_SHIFT: u32 = 1009;

pub struct Twin {
    pub case: TestCase,
    change: Change,
}

/// The first change tells most about a number, and the last most surely keeps the failure.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    /// Also moves what a tool counts by itself, such as functions and lines of its output.
    IdsAndCode,
    Ids,
    /// A second run on the input shows what varies by chance, such as the id of a process.
    Nothing,
}

impl Twin {
    /// The twins to try, in order, until the tool prints these lines for one. There are none if no line has a number.
    pub fn all<'a>(case: &'a TestCase, lines: &[Line]) -> impl Iterator<Item = Self> + use<'a> {
        let numbered = || lines.iter().filter(|line| line.pattern.has_numbers());
        let mut changes = Vec::new();
        if numbered().next().is_some() {
            changes.extend([Change::IdsAndCode, Change::Ids]);
        }
        if numbered().any(|line| line_kind::is_assertion(&line.text)) {
            changes.push(Change::Nothing);
        }
        changes.into_iter().map(|change| Self::of(case, change))
    }

    fn of(input: &TestCase, change: Change) -> Self {
        let mut case = input.clone();
        for (index, bytes) in input.modules().iter().enumerate().filter(|_| change != Change::Nothing) {
            let Ok(mut module) = Module::parse(bytes) else { continue };
            if let Some(capability) = module.instructions.first().filter(|first| first.op == Op::Capability) {
                module.instructions.insert(0, capability.clone());
            }
            // A word of an unknown instruction may or may not be an id.
            if !module.instructions.iter().any(Instruction::is_undecoded) {
                let shift = shift_of(index);
                module.map_ids(|id| if id == 0 { 0 } else { id.saturating_add(shift) });
                module.header.bound = module.header.bound.saturating_add(shift);
                if change == Change::IdsAndCode {
                    add_code(&mut module);
                }
            }
            case = case.with_module(index, &module.to_bytes());
        }
        Self { case, change }
    }

    pub(super) fn differs(&self) -> bool {
        self.change != Change::Nothing
    }

    /// The module in which the id `old` has become `new`.
    pub(super) fn module_of(&self, old: Id, new: Id) -> Option<usize> {
        (0..self.case.modules().len()).find(|&index| old.checked_add(shift_of(index)) == Some(new))
    }
}

fn shift_of(module_index: usize) -> u32 {
    ID_SHIFT * (module_index as u32 + 1)
}

/// Puts a type, a constant and a function before the others, and a store and a call at the start of each function.
///
/// The new ids are the low ones that the shift has freed.
fn add_code(module: &mut Module) -> Option<()> {
    let [record, pointer, zero, function, label, spare_integer, first_local] = [1, 2, 3, 4, 5, 6, 7];
    let old = &module.instructions;
    let void = old.iter().find(|each| each.op == Op::TypeVoid)?.id?;
    let action = old.iter().find(|each| each.op == Op::TypeFunction && each.operand_words().eq([void]))?.id?;
    let first_type = old.iter().position(|each| each.is_type() || each.op == Op::TypeForwardPointer)?;
    let first_label = old.iter().position(|each| each.op == Op::Label)?;
    let first_definition = old[..first_label].iter().rposition(|each| each.op == Op::Function)?;
    // A scalar type may be declared only once, so the module's own moves to the front.
    let own_integer = old.iter().position(|each| each.op == Op::TypeInt && each.leading() == Some([32]));
    let integer = own_integer.map_or_else(
        || Instruction::new(Op::TypeInt, None, Some(spare_integer), [literal(32), literal(0)]),
        |at| old[at].clone(),
    );
    let local = || literal(StorageClass::Function as u32);

    let mut new = Vec::with_capacity(old.len());
    let mut free_ids = first_local..ID_SHIFT;
    // The variable and the call of the function whose first block is being copied.
    let (mut is_in_header, mut pending) = (false, None);
    for (at, instruction) in old.iter().enumerate() {
        if at == first_type {
            new.extend([
                integer.clone(),
                Instruction::new(Op::TypeStruct, None, Some(record), [id(integer.id?)]),
                Instruction::new(Op::TypePointer, None, Some(pointer), [local(), id(record)]),
                Instruction::value(Op::ConstantNull, record, zero, []),
            ]);
        }
        if at == first_definition {
            new.extend([
                Instruction::value(Op::Function, void, function, [literal(0), id(action)]),
                Instruction::label(label),
                Instruction::statement(Op::Return, []),
                Instruction::statement(Op::FunctionEnd, []),
            ]);
        }
        if let Some((variable, call)) = pending.take_if(|_| !has_variable_ahead(&old[at..])) {
            new.push(Instruction::statement(Op::Store, [id(variable), id(zero)]));
            new.push(Instruction::value(Op::FunctionCall, void, call, [id(function)]));
        }
        if Some(at) != own_integer {
            new.push(instruction.clone());
        }
        is_in_header |= instruction.op == Op::Function;
        if instruction.op == Op::Label && std::mem::take(&mut is_in_header) {
            pending = free_ids.next().zip(free_ids.next());
            new.extend(pending.map(|(variable, _)| Instruction::value(Op::Variable, pointer, variable, [local()])));
        }
    }
    module.instructions = new;
    Some(())
}

/// Debug records may stand between the variables at the start of a function.
fn has_variable_ahead(code: &[Instruction]) -> bool {
    code.iter().find(|each| !each.is_line() && !each.is_extended()).is_some_and(Instruction::is_variable)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::cancel::Cancel;
    use crate::input::ByteOrder;
    use crate::tools::validator::{Answer, Validator};

    #[test]
    fn the_twins_of_a_valid_module_are_valid_and_larger() {
        let validator =
            Validator::find(None, &std::env::temp_dir()).unwrap().expect("run `apt-get install spirv-tools`");
        let is_valid = |module: &[u8]| validator.ask(module, &Cancel::new()).unwrap() == Answer::Valid;
        let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("bench/cases").read_dir().unwrap();
        let inputs = cases.map(|case| std::fs::read(case.unwrap().path().join("input.spv")).unwrap());
        let inputs: Vec<_> =
            inputs.filter(|input| is_valid(input)).map(|input| TestCase::binary(input, ByteOrder::Little)).collect();
        assert!(inputs.len() > 10);
        for input in inputs {
            let [with_code, with_ids] = [Change::IdsAndCode, Change::Ids].map(|change| Twin::of(&input, change).case);
            assert!(is_valid(with_code.first_module()) && is_valid(with_ids.first_module()));
            assert!(input.bytes() < with_ids.bytes() && with_ids.bytes() < with_code.bytes());
        }
    }
}
