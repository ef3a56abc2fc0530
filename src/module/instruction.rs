//! One instruction, as raw words that each know their role.

use smallvec::SmallVec;
use spirv::Op;

use super::grammar::{self, Mask};

pub type Id = u32;

/// Names an instruction across edits and renumbering.
pub type Serial = u32;

/// An operand that is an id, and where it stands among the operands.
#[derive(Clone, Copy, Debug)]
pub struct IdOperand {
    pub position: usize,
    pub id: Id,
}

/// A result and its type.
#[derive(Clone, Copy, Debug)]
pub struct TypedId {
    pub id: Id,
    pub ty: Id,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Id,
    Literal,
    Mask(Mask),
    /// A word of a string.
    Text,
    /// Not explained by the grammar. If it equals a defined id, it may be a use.
    Opaque,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub word: u32,
    pub role: Role,
    /// The grammar lets the instruction end just before this word.
    pub optional: bool,
}

pub fn id(word: Id) -> Operand {
    Operand { word, role: Role::Id, optional: false }
}

pub fn literal(word: u32) -> Operand {
    Operand { word, role: Role::Literal, optional: false }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Known,
    /// An opcode that is not in the grammar, or one that lacks required operands.
    Unknown(u16),
    /// A single word beyond the point where word counts stop making sense.
    Loose,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    /// `Op::Nop` unless the form is `Known`.
    pub op: Op,
    pub form: Form,
    pub ty: Option<Id>,
    pub id: Option<Id>,
    pub operands: SmallVec<[Operand; 4]>,
    /// Names the instruction across edits and renumbering.
    pub serial: u32,
}

impl Instruction {
    /// The serial of an instruction that an edit has just made.
    pub const NEW: u32 = u32::MAX;

    pub fn new(op: Op, ty: Option<Id>, id: Option<Id>, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self { op, form: Form::Known, ty, id, operands: operands.into_iter().collect(), serial: Self::NEW }
    }

    /// An instruction with no result.
    pub fn statement(op: Op, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self::new(op, None, None, operands)
    }

    pub fn value(op: Op, ty: Id, id: Id, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self::new(op, Some(ty), Some(id), operands)
    }

    pub fn branch(target: Id) -> Self {
        Self::statement(Op::Branch, [id(target)])
    }

    /// The same result, computed another way.
    pub fn redefined(&self, op: Op, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self::new(op, self.ty, self.id, operands)
    }

    pub fn with_operands(&self, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self { operands: operands.into_iter().collect(), ..*self }
    }

    /// A copy that lacks the operands at the chosen positions.
    pub fn without(&self, dropped: impl Fn(usize) -> bool) -> Self {
        self.with_operands(self.operands.iter().enumerate().filter(|(at, _)| !dropped(*at)).map(|(_, kept)| *kept))
    }

    /// The operand at `position`, or 0 if there is none.
    pub fn word(&self, position: usize) -> u32 {
        self.operands.get(position).map_or(0, |operand| operand.word)
    }

    pub fn operand_words(&self) -> impl Iterator<Item = u32> {
        self.operands.iter().map(|operand| operand.word)
    }

    /// The words of the first operands, to be taken apart by name: `let [dividend, divisor] = division.leading()?`.
    pub fn leading<const N: usize>(&self) -> Option<[u32; N]> {
        Some(self.operands.first_chunk::<N>()?.map(|operand| operand.word))
    }

    pub fn typed_id(&self) -> Option<TypedId> {
        Some(TypedId { id: self.id?, ty: self.ty? })
    }

    pub fn id_operands(&self) -> impl Iterator<Item = IdOperand> {
        let ids = self.operands.iter().enumerate().filter(|(_, operand)| operand.role == Role::Id);
        ids.map(|(position, operand)| IdOperand { position, id: operand.word })
    }

    /// The operands that are ids. The result type is not among them.
    pub fn used_ids(&self) -> impl Iterator<Item = Id> {
        self.id_operands().map(|operand| operand.id)
    }

    /// The interface list of an entry point.
    pub fn listed_variables(&self) -> impl Iterator<Item = IdOperand> {
        self.id_operands().skip(1)
    }

    /// The result id and its type.
    pub fn result(&self) -> Option<(Id, Id)> {
        self.id.zip(self.ty)
    }

    pub fn word_count(&self) -> usize {
        usize::from(self.form != Form::Loose) + self.ty.iter().len() + self.id.iter().len() + self.operands.len()
    }

    pub fn words(&self) -> impl Iterator<Item = u32> {
        let opcode = match self.form {
            Form::Known => Some(self.op as u32),
            Form::Unknown(opcode) => Some(opcode.into()),
            Form::Loose => None,
        };
        let first = opcode.map(|opcode| (self.word_count() as u32) << 16 | opcode);
        first.into_iter().chain(self.ty).chain(self.id).chain(self.operands.iter().map(|operand| operand.word))
    }

    /// The operands that are ids, with their positions.
    pub fn ids(&self) -> impl Iterator<Item = (usize, Id)> {
        self.operands.iter().enumerate().filter(|(_, o)| o.role == Role::Id).map(|(position, o)| (position, o.word))
    }

    /// Every word that is or may be a reference.
    pub fn mentions(&self) -> impl Iterator<Item = Id> {
        self.references(true)
    }

    /// The references that keep their targets alive.
    pub fn needs(&self) -> impl Iterator<Item = Id> {
        self.references(false)
    }

    fn references(&self, weak_too: bool) -> impl Iterator<Item = Id> {
        let operands = self.operands.iter().enumerate().filter(move |(position, operand)| match operand.role {
            Role::Id => weak_too || !self.is_weak(*position),
            role => role == Role::Opaque,
        });
        self.ty.into_iter().chain(operands.map(|(_, operand)| operand.word))
    }

    /// Whether the id at `position` is only described here, so that the mention goes when the id does.
    pub fn is_weak(&self, position: usize) -> bool {
        match self.op {
            Op::EntryPoint => position > 1,
            Op::GroupDecorate | Op::GroupMemberDecorate => position > 0,
            Op::Name | Op::MemberName | Op::TypeForwardPointer => position == 0,
            _ => position == 0 && (self.is_mode() || self.decoration().is_some()),
        }
    }

    /// The decoration that this instruction applies to its first operand, or to a member of it.
    pub fn decoration(&self) -> Option<u32> {
        match self.op {
            Op::Decorate | Op::DecorateId | Op::DecorateString => Some(self.word(1)),
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => Some(self.word(2)),
            _ => None,
        }
    }

    /// The struct member that this instruction names or decorates.
    pub fn member(&self) -> Option<u32> {
        matches!(self.op, Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT)
            .then(|| self.word(1))
    }

    /// The labels that a branch names, with their positions.
    pub fn targets(&self) -> impl Iterator<Item = (usize, Id)> {
        let first = match self.op {
            Op::Branch => 0,
            Op::BranchConditional | Op::Switch => 1,
            _ => usize::MAX,
        };
        self.ids().filter(move |(position, _)| *position >= first)
    }

    pub fn is_mode(&self) -> bool {
        matches!(self.op, Op::ExecutionMode | Op::ExecutionModeId)
    }

    pub fn is_type(&self) -> bool {
        self.id.is_some() && grammar::name(self.op).starts_with("Type")
    }

    /// Plain and specialization constants.
    pub fn is_constant(&self) -> bool {
        let name = grammar::name(self.op);
        self.result().is_some() && name.strip_prefix("Spec").unwrap_or(name).starts_with("Constant")
    }

    pub fn is_constant_or_undef(&self) -> bool {
        self.op == Op::Undef || self.is_constant()
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.op, Op::Variable | Op::UntypedVariableKHR)
    }

    pub fn is_extended(&self) -> bool {
        matches!(self.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
    }

    /// Builds a composite from its operands.
    pub fn is_composite(&self) -> bool {
        matches!(self.op, Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct)
    }

    /// Gives a pointer into what its first operand points to.
    pub fn derives_pointer(&self) -> bool {
        use Op::*;
        matches!(self.op, AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain | CopyObject)
    }

    pub fn is_line(&self) -> bool {
        matches!(self.op, Op::Line | Op::NoLine)
    }

    pub fn is_merge(&self) -> bool {
        matches!(self.op, Op::SelectionMerge | Op::LoopMerge)
    }

    pub fn is_terminator(&self) -> bool {
        rspirv::grammar::reflect::is_block_terminator(self.op)
    }

    pub fn is_conditional(&self) -> bool {
        matches!(self.op, Op::BranchConditional | Op::Switch)
    }

    /// Whether the grammar fails to explain some of its words.
    pub fn is_undecoded(&self) -> bool {
        self.form != Form::Known || self.operands.iter().any(|operand| operand.role == Role::Opaque)
    }
}
