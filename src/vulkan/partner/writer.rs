//! Writes a small module with one function of one block.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op, StorageClass};

use crate::analysis::interface::{ScalarKind, ScalarType};
use crate::module::words::{LeadWord, to_bytes};
use crate::module::{Id, Version, text_operands};

pub const FLOAT: ScalarType = ScalarType { kind: ScalarKind::Float, bits: 32 };
pub const UINT: ScalarType = ScalarType { kind: ScalarKind::Unsigned, bits: 32 };

/// The id of the function.
const MAIN: Id = 1;

#[derive(Default)]
pub struct ModuleWriter {
    pub capabilities: BTreeSet<Capability>,
    pub extensions: BTreeSet<&'static str>,
    variables: Vec<Id>,
    modes: Vec<u32>,
    decorations: Vec<u32>,
    globals: Vec<u32>,
    body: Vec<u32>,
    /// Types and constants, by their opcodes and operands.
    declared: FxHashMap<(Op, Vec<u32>), Id>,
    ids_given: u32,
}

fn emit(section: &mut Vec<u32>, op: Op, parts: &[&[u32]]) {
    let operands = parts.concat();
    section.push(LeadWord { opcode: op as u16, word_count: 1 + operands.len() }.to_word());
    section.extend(operands);
}

fn text(text: &str) -> Vec<u32> {
    text_operands(text.as_bytes()).iter().map(|operand| operand.word).collect()
}

impl ModuleWriter {
    fn fresh_id(&mut self) -> Id {
        self.ids_given += 1;
        MAIN + self.ids_given
    }

    pub fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        emit(&mut self.modes, Op::ExecutionMode, &[&[MAIN, mode as u32], operands]);
    }

    pub fn decorate(&mut self, target: Id, member: Option<u32>, decoration: Decoration, operands: &[u32]) {
        let op = if member.is_some() { Op::MemberDecorate } else { Op::Decorate };
        emit(&mut self.decorations, op, &[&[target], member.as_slice(), &[decoration as u32], operands]);
    }

    /// A type that equals no other, so that it can have decorations of its own.
    pub fn distinct_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.fresh_id();
        emit(&mut self.globals, op, &[&[id], operands]);
        id
    }

    pub fn shared_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let key = (op, operands.to_vec());
        if let Some(id) = self.declared.get(&key) {
            return *id;
        }
        let id = self.distinct_type(op, operands);
        self.declared.insert(key, id);
        id
    }

    pub fn scalar_type(&mut self, scalar: ScalarType) -> Id {
        let is_float = matches!(scalar.kind, ScalarKind::Float | ScalarKind::OtherFloat);
        if scalar.bits == 64 {
            self.capabilities.insert(if is_float { Capability::Float64 } else { Capability::Int64 });
        }
        if scalar.bits == 16 {
            self.capabilities.insert(Capability::StorageInputOutput16);
            self.extensions.insert("SPV_KHR_16bit_storage");
        }
        if is_float {
            self.shared_type(Op::TypeFloat, &[scalar.bits])
        } else {
            self.shared_type(Op::TypeInt, &[scalar.bits, (scalar.kind == ScalarKind::Signed).into()])
        }
    }

    pub fn vector_type(&mut self, scalar: ScalarType, count: u32) -> Id {
        let component = self.scalar_type(scalar);
        self.shared_type(Op::TypeVector, &[component, count])
    }

    pub fn array_type(&mut self, element: Id, length: u32) -> Id {
        let length = self.constant(UINT, length.into());
        self.shared_type(Op::TypeArray, &[element, length])
    }

    /// A constant of 32 or 64 bits.
    pub fn constant(&mut self, scalar: ScalarType, value: f64) -> Id {
        let ty = self.scalar_type(scalar);
        let bits = if scalar.kind == ScalarKind::Float { scalar.encode_float(value) } else { value as i64 as u64 };
        let words = &[bits as u32, (bits >> 32) as u32][..scalar.bytes().div_ceil(4)];
        let key = (Op::Constant, [&[ty], words].concat());
        if let Some(id) = self.declared.get(&key) {
            return *id;
        }
        let id = self.fresh_id();
        emit(&mut self.globals, Op::Constant, &[&[ty, id], words]);
        self.declared.insert(key, id);
        id
    }

    pub fn variable(&mut self, class: StorageClass, content: Id) -> Id {
        let pointer = self.shared_type(Op::TypePointer, &[class as u32, content]);
        let id = self.fresh_id();
        emit(&mut self.globals, Op::Variable, &[&[pointer, id, class as u32]]);
        self.variables.push(id);
        id
    }

    pub fn value(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.fresh_id();
        emit(&mut self.body, op, &[&[ty, id], operands]);
        id
    }

    pub fn statement(&mut self, op: Op, operands: &[u32]) {
        emit(&mut self.body, op, &[operands]);
    }

    /// A pointer to the part of a variable at these indices.
    pub fn part(&mut self, class: StorageClass, variable: Id, indices: &[Id], ty: Id) -> Id {
        if indices.is_empty() {
            return variable;
        }
        let pointer = self.shared_type(Op::TypePointer, &[class as u32, ty]);
        self.value(Op::AccessChain, pointer, &[&[variable], indices].concat())
    }

    pub fn finish(mut self, stage: ExecutionModel, version: Version) -> Vec<u8> {
        let void = self.shared_type(Op::TypeVoid, &[]);
        let signature = self.shared_type(Op::TypeFunction, &[void]);
        let label = self.fresh_id();
        let mut words = vec![spirv::MAGIC_NUMBER, version.to_word(), 0, self.fresh_id(), 0];
        for capability in self.capabilities {
            emit(&mut words, Op::Capability, &[&[capability as u32]]);
        }
        for extension in self.extensions {
            emit(&mut words, Op::Extension, &[&text(extension)]);
        }
        emit(&mut words, Op::MemoryModel, &[&[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32]]);
        emit(&mut words, Op::EntryPoint, &[&[stage as u32, MAIN], &text("main"), &self.variables]);
        words.extend([self.modes, self.decorations, self.globals].concat());
        emit(&mut words, Op::Function, &[&[void, MAIN, 0, signature]]);
        emit(&mut words, Op::Label, &[&[label]]);
        words.extend(self.body);
        emit(&mut words, Op::Return, &[]);
        emit(&mut words, Op::FunctionEnd, &[]);
        to_bytes(words)
    }
}
