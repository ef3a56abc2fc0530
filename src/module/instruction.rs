//! One instruction, as raw words that each know their role.

use std::ops::Range;

use smallvec::SmallVec;
use spirv::{Op, StorageClass};

use super::grammar::{self, Mask};
use super::words::LeadWord;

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

pub fn mask(kind: Mask, word: u32) -> Operand {
    Operand { word, role: Role::Mask(kind), optional: false }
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
    pub serial: Serial,
    /// The opcode is newer than the grammar, and stands where only a terminator can.
    pub is_unknown_terminator: bool,
}

impl Instruction {
    /// Set in the serial of an instruction that an edit has just made. The other bits name the one that it replaces.
    pub(super) const NEW_BIT: Serial = 1 << 31;
    /// The serial of a new instruction that replaces none.
    pub const NEW: Serial = u32::MAX;

    pub fn new(op: Op, ty: Option<Id>, id: Option<Id>, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self {
            op,
            form: Form::Known,
            ty,
            id,
            operands: operands.into_iter().collect(),
            serial: Self::NEW,
            is_unknown_terminator: false,
        }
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

    pub fn label(label: Id) -> Self {
        Self::new(Op::Label, None, Some(label), [])
    }

    /// The same result, computed another way.
    pub fn redefined(&self, op: Op, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self::new(op, self.ty, self.id, operands).in_place_of(self)
    }

    /// This as a new instruction that has the origin of `old`.
    pub fn in_place_of(self, old: &Self) -> Self {
        Self { serial: old.serial | Self::NEW_BIT, ..self }
    }

    pub fn is_new(&self) -> bool {
        self.serial & Self::NEW_BIT != 0
    }

    pub fn with_operands(&self, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self { operands: operands.into_iter().collect(), ..*self }
    }

    /// A copy that lacks the operands at the chosen positions.
    pub fn without(&self, dropped: impl Fn(usize) -> bool) -> Self {
        let kept = self.operands.iter().enumerate().filter(|(position, _)| !dropped(*position));
        self.with_operands(kept.map(|(_, operand)| *operand))
    }

    /// A copy that lacks some items of a list, which starts at the position `first` and has items of `width` words.
    pub fn without_items(&self, first: usize, width: usize, dropped: Range<usize>) -> Self {
        self.without(|position| (first + dropped.start * width..first + dropped.end * width).contains(&position))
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

    pub fn word_count(&self) -> usize {
        usize::from(self.form != Form::Loose) + self.ty.iter().len() + self.id.iter().len() + self.operands.len()
    }

    pub fn words(&self) -> impl Iterator<Item = u32> {
        let opcode = match self.form {
            Form::Known => Some(self.op as u16),
            Form::Unknown(opcode) => Some(opcode),
            Form::Loose => None,
        };
        let lead = opcode.map(|opcode| LeadWord { opcode, word_count: self.word_count() }.to_word());
        lead.into_iter().chain(self.ty).chain(self.id).chain(self.operand_words())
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
            _ => position == 0 && (self.is_mode() || self.is_decoration()),
        }
    }

    /// The id that a name, decoration, execution mode or forward declaration is about.
    pub fn described_id(&self) -> Option<Id> {
        if self.is_weak(0) { self.operand_words().next() } else { None }
    }

    /// The struct member that this instruction names or decorates.
    pub fn member(&self) -> Option<u32> {
        match self.op {
            Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                self.leading().map(|[_structure, member]| member)
            }
            _ => None,
        }
    }

    /// The labels that a branch names.
    pub fn branch_targets(&self) -> impl Iterator<Item = IdOperand> {
        let first = match self.op {
            Op::Branch => 0,
            Op::BranchConditional | Op::Switch => 1,
            _ => usize::MAX,
        };
        self.id_operands().filter(move |operand| operand.position >= first)
    }

    /// The value that a conditional branch or a switch decides on.
    pub fn condition(&self) -> Option<Id> {
        if self.is_conditional() { self.operand_words().next() } else { None }
    }

    /// The pointer that this instruction derives another from, which points into the same object.
    pub fn base_pointer(&self) -> Option<Id> {
        if self.derives_pointer() { self.operand_words().next() } else { None }
    }

    /// The storage class of a variable, typed or not.
    pub fn variable_class(&self) -> Option<StorageClass> {
        if self.is_variable() { StorageClass::from_u32(self.operand_words().next()?) } else { None }
    }

    /// Applies one decoration to an id, or to a member of it.
    pub fn is_decoration(&self) -> bool {
        use Op::*;
        matches!(
            self.op,
            Decorate | DecorateId | DecorateString | MemberDecorate | MemberDecorateString | MemberDecorateIdEXT
        )
    }

    pub fn is_name(&self) -> bool {
        matches!(self.op, Op::Name | Op::MemberName)
    }

    /// Tells of the source, or of the tools that made the module.
    pub fn is_source(&self) -> bool {
        matches!(self.op, Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed)
    }

    /// Imports a set of instructions that only describe the module.
    pub fn imports_debug_set(&self) -> bool {
        self.op == Op::ExtInstImport && grammar::is_debug_set(&self.first_text())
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
        self.typed_id().is_some() && name.strip_prefix("Spec").unwrap_or(name).starts_with("Constant")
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

    /// Lines and debug records may stand between the end of one block and the next label.
    pub fn may_follow_terminator(&self) -> bool {
        self.is_line() || self.is_extended()
    }

    pub fn is_merge(&self) -> bool {
        matches!(self.op, Op::SelectionMerge | Op::LoopMerge)
    }

    pub fn is_terminator(&self) -> bool {
        rspirv::grammar::reflect::is_block_terminator(self.op) || self.is_unknown_terminator
    }

    pub fn is_conditional(&self) -> bool {
        matches!(self.op, Op::BranchConditional | Op::Switch)
    }

    /// Whether the grammar fails to explain some of its words.
    pub fn is_undecoded(&self) -> bool {
        self.form != Form::Known || self.operands.iter().any(|operand| operand.role == Role::Opaque)
    }
}
