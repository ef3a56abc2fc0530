//! Following instructions from the input through edits, though the bytes of a module say nothing of that.

use std::sync::Arc;

use super::instruction::{Form, Instruction, Serial};
use super::whole::Module;

/// The index of an instruction in the input. One that an edit has made has that of the instruction it replaced, if any.
pub type Origin = Option<u32>;

/// The serials of a module, kept to be put back when its bytes are read again.
#[derive(Clone)]
pub struct Serials {
    in_order: Vec<Serial>,
    /// Whether the word counts divide the bytes into the same instructions again. Loose words may come together.
    is_walkable: bool,
}

/// Issues the serials of one reduction, and knows the origin of each.
#[derive(Clone, PartialEq)]
pub struct SerialIssuer {
    /// The serial of an instruction of the input is its index.
    input_length: Serial,
    /// For each later serial.
    origins: Arc<Vec<Origin>>,
}

impl Serials {
    pub fn of(module: &Module) -> Self {
        let is_walkable = |each: &Instruction| each.form != Form::Loose && each.word_count() <= u16::MAX.into();
        Self {
            in_order: module.instructions.iter().map(|instruction| instruction.serial).collect(),
            is_walkable: module.instructions.iter().all(is_walkable),
        }
    }

    /// New instructions get serials of their own.
    pub fn restore(&self, module: &mut Module, issuer: &mut SerialIssuer) {
        if self.is_walkable {
            assert_eq!(module.instructions.len(), self.in_order.len(), "the bytes hold other instructions");
        }
        let known = self.in_order.iter().copied().chain(std::iter::repeat(Instruction::NEW));
        for (instruction, serial) in module.instructions.iter_mut().zip(known) {
            instruction.serial = serial;
            if instruction.is_new() {
                instruction.serial = issuer.issue(issuer.origin(serial));
            }
        }
    }

    pub fn origins(&self, issuer: &SerialIssuer) -> Vec<Origin> {
        self.in_order.iter().map(|serial| issuer.origin(*serial)).collect()
    }
}

impl SerialIssuer {
    pub fn new(input: &Module) -> Self {
        Self { input_length: input.instructions.len() as Serial, origins: Arc::default() }
    }

    fn issue(&mut self, origin: Origin) -> Serial {
        Arc::make_mut(&mut self.origins).push(origin);
        self.input_length + self.origins.len() as Serial - 1
    }

    fn origin(&self, serial: Serial) -> Origin {
        let serial = serial & !Instruction::NEW_BIT;
        let Some(later) = serial.checked_sub(self.input_length) else { return Some(serial) };
        *self.origins.get(later as usize)?
    }
}
