//! A module that does nothing, which no sound test finds interesting.

use std::sync::Arc;

use spirv::{AddressingModel, Capability, ExecutionModel, MemoryModel, Op};

use super::probe::{Admitted, Probe};
use super::state::SearchState;
use crate::analysis::Analysis;
use crate::engine::candidate::Candidate;
use crate::engine::step_gates::{Expectation, StepGates, Stepped};
use crate::module::{Header, Instruction, Module, id, literal, text_operands};
use crate::passes::emptied;
use crate::search::TUNING;

/// A probe of the oracle itself. One that accepts anything leaves a result without code, so no other needs it.
pub fn probe_of_nothing(state: &SearchState, gates: &dyn StepGates) -> Stepped<Option<Probe>> {
    let result = &state.base.analysis;
    if has_code(result) {
        return Ok(None);
    }
    // Where the gates hold on to the interface or the stage, the result's own declarations have to do.
    for module in [empty_shader(result), emptied(result, &state.rules)] {
        let candidate = Arc::new(Candidate::new(&module, false));
        if state.rules.check_foreign(&module).is_ok()
            && !gates.validate(&candidate, Expectation::ADMISSION)?.is_refusal()
            && gates.passes_further_gates(&candidate)?
        {
            let admitted = Admitted { candidate, is_valid: false, is_unvalidated: false };
            let (chance, description) = (TUNING.accepts_anything, String::new());
            return Ok(Some(Probe { admitted, chance, pass: None, description, improves: false }));
        }
    }
    Ok(None)
}

fn has_code(module: &Analysis) -> bool {
    let is_frame = |op| matches!(op, Op::Function | Op::Label | Op::Return | Op::Unreachable | Op::FunctionEnd);
    module.functions.iter().any(|function| module.code(function.range).iter().any(|each| !is_frame(each.op)))
}

/// A shader or kernel of the input's version, stage and entry name that does nothing.
fn empty_shader(input: &Analysis) -> Module {
    let capability = |capability: Capability| Instruction::statement(Op::Capability, [literal(capability as u32)]);
    let models = |addressing: AddressingModel, memory: MemoryModel| {
        Instruction::statement(Op::MemoryModel, [literal(addressing as u32), literal(memory as u32)])
    };
    let [main, void, signature, label, bound] = [1, 2, 3, 4, 5];
    // A command may insist on the stage and the name, and would then refuse any other shader unread.
    let own = input.entry_points().next();
    let entry_point = |usual: ExecutionModel| {
        let stage = own.map_or(usual as u32, |(_, entry)| entry.model);
        let name = own.map_or("main".to_owned(), |(at, _)| input[at].first_text().to_string());
        Instruction::statement(
            Op::EntryPoint,
            [literal(stage), id(main)].into_iter().chain(text_operands(name.as_bytes())),
        )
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
    // Most stages need an execution mode.
    let is_own = |mode: &Instruction| own.is_some_and(|(_, entry)| mode.leading() == Some([entry.function]));
    for (_, mode) in input.globals_of(Op::ExecutionMode).filter(|(_, mode)| is_own(mode)) {
        instructions.push(mode.with_operands([id(main)].into_iter().chain(mode.operands[1..].iter().copied())));
    }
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
