//! Splits words into instructions and finds the role of each word. Never fails.

use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv::Op;

use super::grammar::{self, ExtendedSet, Mask};
use super::instruction::{Form, Id, Instruction, Operand, Role};
use super::view::OpTypeInt;
use super::words::{LeadWord, RawInstructions};

pub fn instructions(body: &[u32]) -> Vec<Instruction> {
    let mut context = Declared::default();
    let mut instructions = Vec::new();
    let mut walk = RawInstructions::new(body);
    while let Some([lead, rest @ ..]) = walk.next() {
        let opcode = LeadWord::of(*lead).opcode;
        let instruction = context.known(opcode, rest).unwrap_or_else(|| context.unknown(opcode, rest));
        context.learn(&instruction);
        if matches!(instruction.op, Op::Label | Op::FunctionEnd) {
            note_end_of_block(&mut instructions);
        }
        instructions.push(instruction);
    }
    let loose = |word| Instruction { form: Form::Loose, ..Instruction::statement(Op::Nop, [opaque(word)]) };
    instructions.extend(walk.rest.iter().map(loose));
    instructions.shrink_to_fit();
    for (serial, instruction) in (0..).zip(&mut instructions) {
        instruction.serial = serial;
    }
    instructions
}

/// A block ends after `instructions`. If its last is unknown, then that is its terminator.
fn note_end_of_block(instructions: &mut [Instruction]) {
    let mut backwards = instructions.iter_mut().rev().filter(|each| !each.may_follow_terminator());
    if let Some(last) = backwards.next()
        && last.form != Form::Known
        && backwards.next().is_some_and(|before| !before.is_terminator())
    {
        last.is_unknown_terminator = true;
    }
}

fn opaque(&word: &u32) -> Operand {
    Operand { word, role: Role::Opaque, optional: false }
}

enum Import {
    Known(&'static ExtendedSet),
    /// Every operand is an id, whatever the instruction.
    NonSemantic,
}

/// What earlier instructions say about the operands of later ones.
#[derive(Default)]
struct Declared {
    imports: FxHashMap<Id, Import>,
    types: FxHashSet<Id>,
    /// Integer types of two words, and their values.
    wide: FxHashSet<Id>,
}

impl Declared {
    fn learn(&mut self, instruction: &Instruction) {
        let Some(id) = instruction.id else { return };
        if instruction.op == Op::ExtInstImport {
            let name = instruction.first_text();
            if name.starts_with(grammar::NON_SEMANTIC) {
                self.imports.insert(id, Import::NonSemantic);
            } else if let Some(set) = grammar::extended_set(&name) {
                self.imports.insert(id, Import::Known(set));
            }
        }
        if instruction.ty.is_none() && instruction.is_type() {
            self.types.insert(id);
        }
        let is_wide_type = OpTypeInt::of(instruction).is_some_and(|int| int.width > u32::BITS);
        if is_wide_type || instruction.ty.is_some_and(|ty| self.wide.contains(&ty)) {
            self.wide.insert(id);
        }
    }

    fn known(&self, opcode: u16, words: &[u32]) -> Option<Instruction> {
        let entry = grammar::lookup(opcode.into())?;
        let mut reader = OperandReader { context: self, words, operands: SmallVec::new() };
        let ty = reader.result_word(entry.operands, OperandKind::IdResultType)?;
        let id = reader.result_word(entry.operands, OperandKind::IdResult)?;
        reader.read_all(entry.operands)?;
        reader.take_rest(Role::Opaque);
        Some(Instruction { operands: reader.operands, ..Instruction::new(entry.opcode, ty, id, []) })
    }

    fn unknown(&self, opcode: u16, words: &[u32]) -> Instruction {
        // An opcode newer than the grammar that starts with a type nearly always goes on with its result.
        let (ty, id, rest) = match words {
            [ty, id, rest @ ..] if self.types.contains(ty) && !self.types.contains(id) && !rest.is_empty() => {
                (Some(*ty), Some(*id), rest)
            }
            _ => (None, None, words),
        };
        Instruction { form: Form::Unknown(opcode), ..Instruction::new(Op::Nop, ty, id, rest.iter().map(opaque)) }
    }
}

/// Its methods give `None` when the words run out.
struct OperandReader<'a> {
    context: &'a Declared,
    words: &'a [u32],
    operands: SmallVec<[Operand; 4]>,
}

impl OperandReader<'_> {
    fn result_word(&mut self, expected: &[LogicalOperand], kind: OperandKind) -> Option<Option<Id>> {
        if expected.iter().take(2).any(|operand| operand.kind == kind) {
            self.words.split_off_first().map(|word| Some(*word))
        } else {
            Some(None)
        }
    }

    fn take(&mut self, role: Role) -> Option<u32> {
        let word = *self.words.split_off_first()?;
        self.operands.push(Operand { word, role, optional: false });
        Some(word)
    }

    fn take_rest(&mut self, role: Role) {
        while self.take(role).is_some() {}
    }

    fn read_all(&mut self, expected: &[LogicalOperand]) -> Option<()> {
        for operand in expected {
            if operand.quantifier == OperandQuantifier::One {
                self.read(operand.kind)?;
                continue;
            }
            while !self.words.is_empty() {
                let first = self.operands.len();
                self.read(operand.kind)?;
                self.operands[first].optional = true;
                if operand.quantifier == OperandQuantifier::ZeroOrOne {
                    break;
                }
            }
        }
        Some(())
    }

    /// Reads operands that an earlier word announced, if the grammar knows that word.
    fn read_announced(&mut self, expected: Option<&[LogicalOperand]>) -> Option<()> {
        match expected {
            Some(expected) => self.read_all(expected)?,
            None => self.take_rest(Role::Opaque),
        }
        Some(())
    }

    fn read(&mut self, kind: OperandKind) -> Option<()> {
        use OperandKind::*;
        let roles: &[Role] = match kind {
            IdResultType | IdResult => &[],
            IdRef | IdScope | IdMemorySemantics => &[Role::Id],
            PairIdRefIdRef => &[Role::Id, Role::Id],
            PairIdRefLiteralInteger => &[Role::Id, Role::Literal],
            PairLiteralIntegerIdRef if self.context.wide.contains(&self.operands.first()?.word) => {
                &[Role::Literal, Role::Literal, Role::Id]
            }
            PairLiteralIntegerIdRef => &[Role::Literal, Role::Id],
            _ => return self.read_variable(kind),
        };
        roles.iter().try_for_each(|role| self.take(*role).map(drop))
    }

    /// Reads an operand whose length depends on its words.
    fn read_variable(&mut self, kind: OperandKind) -> Option<()> {
        if let Some(mask) = Mask::of(kind) {
            let word = self.take(Role::Mask(mask))?;
            return Mask::bits(word).try_for_each(|bit| self.read_announced(mask.operands(bit).as_deref()));
        }
        if kind == OperandKind::LiteralString {
            while !self.take(Role::Text)?.to_le_bytes().contains(&0) {}
            return Some(());
        }
        let word = self.take(Role::Literal)?;
        match kind {
            OperandKind::LiteralContextDependentNumber => self.take_rest(Role::Literal),
            OperandKind::LiteralSpecConstantOpInteger => {
                let embedded = grammar::lookup(word).filter(|entry| entry.opcode != Op::SpecConstantOp);
                self.read_announced(embedded.map(|entry| entry.operands))?;
            }
            OperandKind::LiteralExtInstInteger => match self.context.imports.get(&self.operands[0].word) {
                // The core grammar goes on with a list of ids.
                Some(Import::NonSemantic) => {}
                Some(Import::Known(set)) => {
                    self.read_announced(set.lookup_opcode(word).map(|entry| entry.operands))?;
                    self.take_rest(Role::Opaque);
                }
                None => self.take_rest(Role::Opaque),
            },
            _ => self.read_announced(grammar::enumerant_operands(kind, word).as_deref())?,
        }
        Some(())
    }
}
