//! A module as it goes to the oracle, and the order in which one is smaller than another.

use sha2::{Digest as _, Sha256};
use spirv::Op;

use crate::analysis::Analysis;
use crate::error::Error;
use crate::module::{ASSEMBLER, Header, Instruction, Module, id, literal, text_operands};
use crate::passes;

pub type Digest = [u8; 32];

pub struct Candidate {
    pub bytes: Vec<u8>,
    pub digest: Digest,
    serials: Vec<u32>,
    /// Compared first: texts still to anonymize, bytes, the id bound, and whether the header is the assembler's.
    weight: (usize, usize, u32, bool),
}

impl Candidate {
    pub fn new(module: &Module, anonymize: bool) -> Self {
        let bytes = module.to_bytes();
        let serials = module.instructions.iter().map(|instruction| instruction.serial).collect();
        let header = module.header;
        let secrets = match anonymize {
            true => passes::texts(&Analysis::new(module.clone()))
                .iter()
                .filter(|(_, text)| !passes::is_scrambled(text))
                .count(),
            false => 0,
        };
        let weight = (secrets, bytes.len(), header.bound, header.generator != ASSEMBLER);
        Self { digest: Sha256::digest(&bytes).into(), bytes, serials, weight }
    }

    /// Every accepted step is smaller by this order, so a reduction ends.
    pub fn is_smaller_than(&self, other: &Self) -> bool {
        self.weight.cmp(&other.weight).then_with(|| self.words().cmp(other.words())).is_lt()
    }

    fn words(&self) -> impl Iterator<Item = u32> {
        self.bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)
    }

    /// Reads the bytes afresh, as a later reduction would. New instructions get serials from `next_serial` on.
    pub fn analyse(&self, next_serial: &mut u32) -> Result<Analysis, Error> {
        let mut module = Module::parse(&self.bytes)?;
        let known = self.serials.iter().copied().chain(std::iter::repeat(Instruction::NEW));
        for (instruction, serial) in module.instructions.iter_mut().zip(known) {
            instruction.serial = if serial == Instruction::NEW { *next_serial } else { serial };
            *next_serial += u32::from(serial == Instruction::NEW);
        }
        Ok(Analysis::new(module))
    }
}

/// A shader or kernel of the input's version that does nothing.
pub fn empty_shader(input: &Analysis) -> Module {
    use spirv::{AddressingModel, Capability, ExecutionModel, MemoryModel};
    let (capabilities, addressing, memory, stage): (&[_], _, _, _) = match input.has_capability(Capability::Kernel) {
        true => (
            &[Capability::Addresses, Capability::Kernel],
            AddressingModel::Physical64,
            MemoryModel::OpenCL,
            ExecutionModel::Kernel,
        ),
        false => (&[Capability::Shader], AddressingModel::Logical, MemoryModel::GLSL450, ExecutionModel::Vertex),
    };
    let [main, void, signature, label, bound] = [1, 2, 3, 4, 5];
    let declared =
        capabilities.iter().map(|capability| Instruction::statement(Op::Capability, [literal(*capability as u32)]));
    let rest = [
        Instruction::statement(Op::MemoryModel, [literal(addressing as u32), literal(memory as u32)]),
        Instruction::statement(
            Op::EntryPoint,
            [literal(stage as u32), id(main)].into_iter().chain(text_operands(b"main")),
        ),
        Instruction::new(Op::TypeVoid, None, Some(void), []),
        Instruction::new(Op::TypeFunction, None, Some(signature), [id(void)]),
        Instruction::value(Op::Function, void, main, [literal(0), id(signature)]),
        Instruction::new(Op::Label, None, Some(label), []),
        Instruction::statement(Op::Return, []),
        Instruction::statement(Op::FunctionEnd, []),
    ];
    let header = Header { bound, schema: 0, ..input.module.header };
    Module { header, instructions: declared.chain(rest).collect(), odd_bytes: Vec::new() }
}
