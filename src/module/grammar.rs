//! An index of the SPIR-V grammar that `rspirv` ships.

use std::sync::LazyLock;

use rspirv::dr::Operand;
use rspirv::grammar::{self, ExtInstOp, InstructionTable, LogicalOperand, OperandKind};
use spirv::{Capability, Op};

pub const NON_SEMANTIC: &str = "NonSemantic.";

pub type ExtendedSet = InstructionTable<ExtInstOp>;

static BY_OPCODE: LazyLock<Vec<Option<&'static grammar::Instruction<'static>>>> = LazyLock::new(|| {
    let highest = grammar::INSTRUCTION_TABLE.iter().map(|entry| entry.opcode as usize).max();
    let mut index = vec![None; highest.unwrap_or(0) + 1];
    for entry in grammar::INSTRUCTION_TABLE.iter() {
        index[entry.opcode as usize].get_or_insert(entry);
    }
    index
});

pub fn lookup(opcode: u32) -> Option<&'static grammar::Instruction<'static>> {
    *BY_OPCODE.get(opcode as usize)?
}

/// The name of an opcode, without "Op".
pub fn name(op: Op) -> &'static str {
    lookup(op as u32).map_or("", |entry| entry.opname)
}

/// The opcode needs one of these, if there are any.
pub fn enabling_capabilities(op: Op) -> &'static [Capability] {
    lookup(op as u32).map_or(&[], |entry| entry.capabilities)
}

/// What declaring `capability` declares as well, one step deep.
pub fn implied_capabilities(capability: u32) -> Vec<Capability> {
    Capability::from_u32(capability).map(|known| Operand::Capability(known).required_capabilities()).unwrap_or_default()
}

pub fn extended_set(name: &str) -> Option<&'static ExtendedSet> {
    grammar::ext_inst_table(name)
}

/// Whether an extended instruction set only describes the module.
pub fn is_debug_set(name: &str) -> bool {
    name.starts_with(NON_SEMANTIC) || name.contains("DebugInfo")
}

/// The kinds of operand that are sets of bits, where a bit may own operands that follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mask {
    Image,
    Loop,
    Memory,
    Tensor,
    TensorAddressing,
    /// No bit owns an operand.
    Plain,
}

impl Mask {
    pub fn of(kind: OperandKind) -> Option<Self> {
        use OperandKind::*;
        Some(match kind {
            ImageOperands => Self::Image,
            LoopControl => Self::Loop,
            MemoryAccess => Self::Memory,
            TensorOperands => Self::Tensor,
            TensorAddressingOperands => Self::TensorAddressing,
            FunctionControl | SelectionControl | FPFastMathMode | CooperativeMatrixOperands => Self::Plain,
            _ => return None,
        })
    }

    /// The bits of `word`, in the order of their operands.
    pub fn bits(word: u32) -> impl Iterator<Item = u32> {
        (0..u32::BITS).map(|shift| 1 << shift).filter(move |bit| word & bit != 0)
    }

    /// The operands that one bit owns, each a single word; `None` for a bit that the grammar lacks.
    pub fn operands(self, bit: u32) -> Option<Vec<LogicalOperand>> {
        let operand = match self {
            Self::Image => Operand::ImageOperands(spirv::ImageOperands::from_bits(bit)?),
            Self::Loop => Operand::LoopControl(spirv::LoopControl::from_bits(bit)?),
            Self::Memory => Operand::MemoryAccess(spirv::MemoryAccess::from_bits(bit)?),
            Self::Tensor => Operand::TensorOperands(spirv::TensorOperands::from_bits(bit)?),
            Self::TensorAddressing => {
                Operand::TensorAddressingOperands(spirv::TensorAddressingOperands::from_bits(bit)?)
            }
            Self::Plain => return Some(Vec::new()),
        };
        Some(operand.additional_operands())
    }
}

/// The operands that follow an enumerant; `None` for one that the grammar lacks.
pub fn enumerant_operands(kind: OperandKind, word: u32) -> Option<Vec<LogicalOperand>> {
    Some(match kind {
        OperandKind::Decoration => Operand::Decoration(spirv::Decoration::from_u32(word)?).additional_operands(),
        OperandKind::ExecutionMode => {
            Operand::ExecutionMode(spirv::ExecutionMode::from_u32(word)?).additional_operands()
        }
        _ => Vec::new(),
    })
}
