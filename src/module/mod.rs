//! A lossless module: any bytes behind a SPIR-V header go in, and the same bytes come out.

mod decode;
pub mod grammar;
mod index;
mod instruction;
mod sampling;
mod serials;
mod text;
mod version;
pub mod view;
mod whole;
pub mod words;

pub use index::{BlockIndex, InstructionIndex, InstructionRange, PerBlock, PerInstruction, indexed};
pub use instruction::{Form, Id, IdOperand, Instruction, Operand, Role, Serial, TypedId, id, literal, mask};
pub use serials::{Origin, SerialIssuer, Serials};
pub use text::text_operands;
pub use version::Version;
pub use whole::{ASSEMBLER, Header, Module};
