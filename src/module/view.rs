//! Operands by name.
//!
//! `OpStore::of(instruction)` gives `Some(OpStore { pointer, object })` for a store, and `None` for any other
//! instruction and for one that lacks an operand. The result type and id are fields of the instruction itself.

use spirv::Op;

use super::instruction::{Id, Instruction, Operand};

/// What a field of a view can be: one word, a word that may be absent, or all the operands that are left.
trait ViewField<'a>: Sized {
    fn take(operands: &mut &'a [Operand]) -> Option<Self>;
}

impl ViewField<'_> for u32 {
    fn take(operands: &mut &[Operand]) -> Option<Self> {
        operands.split_off_first().map(|operand| operand.word)
    }
}

impl ViewField<'_> for Option<u32> {
    fn take(operands: &mut &[Operand]) -> Option<Self> {
        Some(u32::take(operands))
    }
}

impl<'a> ViewField<'a> for &'a [Operand] {
    fn take(operands: &mut &'a [Operand]) -> Option<Self> {
        Some(std::mem::take(operands))
    }
}

/// Declares views: a name, the opcodes that it fits, and their first operands in order.
///
/// `field @ NAME` also declares the constant `NAME`, the position of that operand, for those who change it.
macro_rules! views {
    ($(
        $(#[$doc:meta])*
        $View:ident $(<$life:lifetime>)? for $($op:ident)|+ { $($field:ident $(@ $position:ident)?: $ty:ty),+ }
    )+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $View $(<$life>)? {
            $(pub $field: $ty),+
        }

        const _: () = {
            #[allow(non_camel_case_types, dead_code, reason = "it only numbers the fields")]
            enum FieldOrder { $($field),+ }

            impl $(<$life>)? $View $(<$life>)? {
                $($(pub const $position: usize = FieldOrder::$field as usize;)?)+

                pub fn of(instruction: &$($life)? Instruction) -> Option<Self> {
                    if !matches!(instruction.op, $(Op::$op)|+) {
                        return None;
                    }
                    let mut operands = &instruction.operands[..];
                    Some(Self { $($field: ViewField::take(&mut operands)?),+ })
                }
            }
        };
    )+};
}

views! {
    OpCapability for Capability { capability @ CAPABILITY: u32 }
    OpMemoryModel for MemoryModel { addressing @ ADDRESSING: u32, memory @ MEMORY: u32 }
    /// The name and the interface list follow; see `Instruction::first_text` and `Instruction::listed_variables`.
    OpEntryPoint for EntryPoint { model @ MODEL: u32, function @ FUNCTION: Id }
    OpExecutionMode<'a> for ExecutionMode | ExecutionModeId { entry @ ENTRY: Id, mode: u32, values @ VALUES: &'a [Operand] }

    OpTypeInt for TypeInt { width: u32, signedness: u32 }
    OpTypeNumber for TypeInt | TypeFloat { width @ WIDTH: u32 }
    /// A vector, or a matrix as a vector of columns.
    OpTypeVector for TypeVector | TypeMatrix { element: Id, count @ COUNT: u32 }
    /// A runtime array has no length.
    OpTypeArray for TypeArray | TypeRuntimeArray { element: Id, length @ LENGTH: Option<Id> }
    /// An untyped pointer has no pointee.
    OpTypePointer for TypePointer | TypeUntypedPointerKHR { class: u32, pointee: Option<Id> }
    OpTypeForwardPointer for TypeForwardPointer { pointer: Id }

    OpConstant for Constant | SpecConstant { low_word: u32, high_word: Option<u32> }
    OpVariable for Variable { class: u32, initializer: Option<Id> }

    OpLoad for Load { pointer: Id }
    OpStore for Store { pointer @ POINTER: Id, object: Id }
    OpCopyMemory for CopyMemory { _target: Id, source: Id }
    OpAccessChain<'a> for AccessChain | InBoundsAccessChain { base: Id, indices: &'a [Operand] }
    OpVectorShuffle<'a> for VectorShuffle { _first: Id, _second: Id, components @ COMPONENTS: &'a [Operand] }
    OpExtInst for ExtInst | ExtInstWithForwardRefsKHR { set: Id, number: u32 }

    OpFunction for Function { control: u32 }
    OpFunctionCall<'a> for FunctionCall { callee: Id, arguments @ ARGUMENTS: &'a [Operand] }

    OpMerge for SelectionMerge | LoopMerge { merge @ MERGE: Id }
    OpLoopMerge for LoopMerge { _merge: Id, continue_target @ CONTINUE_TARGET: Id }
    OpBranch for Branch { target: Id }
    OpBranchConditional<'a> for BranchConditional { _condition: Id, if_true @ IF_TRUE: Id, if_false: Id, _weights @ WEIGHTS: &'a [Operand] }
    /// Each case is a literal of one or two words, and a label.
    OpSwitch<'a> for Switch { selector: Id, default: Id, cases @ CASES: &'a [Operand] }
    OpReturnValue for ReturnValue { value: Id }
}

impl OpBranchConditional<'_> {
    /// The target that is not the operand at `position`.
    pub fn other_target(&self, position: usize) -> Id {
        if position == Self::IF_TRUE { self.if_false } else { self.if_true }
    }
}

/// Any instruction that applies one decoration to an id, or to a member of it.
#[derive(Clone, Copy, Debug)]
pub struct OpDecorate {
    pub target: Id,
    pub member: Option<u32>,
    pub decoration: u32,
    /// The first operand of the decoration, such as the number of a binding.
    pub value: Option<u32>,
}

impl OpDecorate {
    pub const TARGET: usize = 0;
    /// The position of the member, also in `OpMemberName`.
    pub const MEMBER: usize = 1;

    pub fn of(instruction: &Instruction) -> Option<Self> {
        let has_member = match instruction.op {
            Op::Decorate | Op::DecorateId | Op::DecorateString => false,
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => true,
            _ => return None,
        };
        let mut words = instruction.operand_words();
        let target = words.next()?;
        let member = if has_member { Some(words.next()?) } else { None };
        Some(Self { target, member, decoration: words.next()?, value: words.next() })
    }

    pub fn is(&self, decoration: spirv::Decoration) -> bool {
        self.decoration == decoration as u32
    }
}

/// One pair of an `OpPhi`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Incoming {
    pub value: Id,
    pub parent: Id,
}

impl Incoming {
    /// The pairs of a phi, and none for any other instruction.
    pub fn all(phi: &Instruction) -> impl Iterator<Item = Self> {
        let operands = if phi.op == Op::Phi { &phi.operands[..] } else { &[] };
        operands.as_chunks().0.iter().map(|[value, parent]| Self { value: value.word, parent: parent.word })
    }

    pub fn operands(self) -> [Operand; 2] {
        [self.value, self.parent].map(super::instruction::id)
    }
}
