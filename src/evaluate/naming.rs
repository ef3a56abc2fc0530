//! How a message refers to an instruction.

use rspirv::grammar::GLSL_STD_450_INSTRUCTION_TABLE;
use spirv::{Op, StorageClass};

use super::number::value::InstructionNumber;
use crate::analysis::{Names, SourceLines};
use crate::module::{Form, Id, Instruction, InstructionIndex, Module, grammar};

pub const GLSL: &str = "GLSL.std.450";

/// Compilers derive a pointer in a few steps; the limit ends the walk on a damaged module's cycle.
const LONGEST_DERIVATION: usize = 16;

/// Enough of an instruction to find it in the output of `spirv-dis --raw-id`, and then its name and line in the source.
pub fn name_instruction(module: &Module, at: InstructionNumber) -> String {
    let Some(instruction) = module.instructions.get(at as usize) else { return "the end of the module".into() };
    let line = SourceLines::of(module).at(InstructionIndex::new(at as usize)).map(|line| line.to_string());
    let in_source: Vec<String> = source_name(module, instruction).into_iter().chain(line).collect();
    let assembly = assembly(module, instruction);
    if in_source.is_empty() {
        return format!("`{assembly}`");
    }
    // A name is any bytes, and must not steer the terminal.
    format!("`{assembly}` ({})", in_source.join(", ").replace(char::is_control, " "))
}

/// Whether the instruction turns an integer, in a register or in memory, into a pointer to a buffer.
pub fn gives_pointer(module: &Module, at: InstructionNumber) -> bool {
    let instruction = module.instructions.get(at as usize);
    let ty = instruction.filter(|it| matches!(it.op, Op::ConvertUToPtr | Op::Bitcast | Op::Load)).and_then(|it| it.ty);
    let pointer = ty.and_then(|ty| definition(module, ty)).filter(|ty| ty.op == Op::TypePointer);
    pointer.and_then(Instruction::leading) == Some([StorageClass::PhysicalStorageBuffer as u32])
}

fn definition(module: &Module, id: Id) -> Option<&Instruction> {
    module.instructions.iter().find(|each| each.id == Some(id))
}

fn assembly(module: &Module, instruction: &Instruction) -> String {
    let mut name = match instruction.form {
        Form::Unknown(opcode) => format!("opcode {opcode}"),
        _ => format!("Op{}", grammar::name(instruction.op)),
    };
    if instruction.op == Op::ExtInst
        && let Some([set, number]) = instruction.leading()
        && definition(module, set).is_some_and(|import| import.first_text() == GLSL)
        && let Some(entry) = GLSL_STD_450_INSTRUCTION_TABLE.lookup_opcode(number)
    {
        name = format!("{name} {}", entry.opname);
    }
    match instruction.id {
        Some(id) => format!("%{id} = {name}"),
        None => name + &instruction.used_ids().take(3).map(|id| format!(" %{id}")).collect::<String>(),
    }
}

/// The name of the result, or else of the variable that the instruction reaches into.
fn source_name(module: &Module, instruction: &Instruction) -> Option<String> {
    let names = Names::of(module);
    let leads_to_variable = |each: &Instruction| {
        let name = grammar::name(each.op);
        each.derives_pointer()
            || matches!(each.op, Op::Load | Op::Store)
            || name.starts_with("Atomic")
            || name.contains("Image")
    };
    let base = |each: &&Instruction| definition(module, each.used_ids().next().filter(|_| leads_to_variable(each))?);
    // An access chain names the member of a block, which may have no name of its own.
    let member = |chain: &Instruction| {
        let [base, index] = chain.leading().filter(|_| chain.derives_pointer())?;
        let [_class, block] = definition(module, definition(module, base)?.ty?)?.leading()?;
        let [index] = definition(module, index).filter(|index| index.op == Op::Constant)?.leading()?;
        let member = names.member(block, index)?;
        Some(names.get(base).map_or(member.to_owned(), |variable| format!("{variable}.{member}")))
    };
    let mut derivation = std::iter::successors(Some(instruction), base).take(LONGEST_DERIVATION);
    derivation.find_map(|each| each.id.and_then(|id| names.get(id)).map(str::to_owned).or_else(|| member(each)))
}
