//! A module that no sound test finds interesting.

use spirv::{AddressingModel, Capability, ExecutionModel, MemoryModel, Op};

use crate::analysis::Analysis;
use crate::module::{Header, Instruction, Module, id, literal, text_operands};

/// A shader or kernel of the input's version that does nothing.
pub fn empty_shader(input: &Analysis) -> Module {
    let capability = |capability: Capability| Instruction::statement(Op::Capability, [literal(capability as u32)]);
    let models = |addressing: AddressingModel, memory: MemoryModel| {
        Instruction::statement(Op::MemoryModel, [literal(addressing as u32), literal(memory as u32)])
    };
    let [main, void, signature, label, bound] = [1, 2, 3, 4, 5];
    let entry_point = |stage: ExecutionModel| {
        let operands = [literal(stage as u32), id(main)].into_iter().chain(text_operands(b"main"));
        Instruction::statement(Op::EntryPoint, operands)
    };
    let mut instructions = if input.has_capability(Capability::Kernel) {
        vec![
            capability(Capability::Addresses),
            capability(Capability::Kernel),
            models(AddressingModel::Physical64, MemoryModel::OpenCL),
            entry_point(ExecutionModel::Kernel),
        ]
    } else {
        vec![
            capability(Capability::Shader),
            models(AddressingModel::Logical, MemoryModel::GLSL450),
            entry_point(ExecutionModel::Vertex),
        ]
    };
    instructions.extend([
        Instruction::new(Op::TypeVoid, None, Some(void), []),
        Instruction::new(Op::TypeFunction, None, Some(signature), [id(void)]),
        Instruction::value(Op::Function, void, main, [literal(0), id(signature)]),
        Instruction::new(Op::Label, None, Some(label), []),
        Instruction::statement(Op::Return, []),
        Instruction::statement(Op::FunctionEnd, []),
    ]);
    Module { header: Header { bound, schema: 0, ..input.module.header }, instructions, odd_bytes: Vec::new() }
}
