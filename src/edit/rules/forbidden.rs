//! What the specification forbids and `spirv-val` lets pass. Whoever gets such a module rightly blames it.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use crate::module::grammar;
use crate::module::view::{OpDecorate, OpExecutionMode};
use crate::module::{Id, Instruction, Module};

/// Whether `new` breaks these rules more often than `old`, whose own violations may be the very bug.
pub fn is_added(old: &Module, new: &Module) -> bool {
    let count = violations(new);
    count > 0 && count > violations(old)
}

fn violations(module: &Module) -> usize {
    let globals = module.instructions.iter().take_while(|each| each.op != Op::Function);
    let values = globals.filter(|each| each.ty.is_some()).filter_map(|value| Some((value.id?, value)));
    let constants = GlobalValues(values.collect());
    let is_violation = |each: &&Instruction| {
        each.lacks_level_of_detail() || constants.has_empty_size(each) || constants.has_undefined_setting(each)
    };
    module.instructions.iter().filter(is_violation).count()
}

struct GlobalValues<'a>(FxHashMap<Id, &'a Instruction>);

impl GlobalValues<'_> {
    /// Whether a workgroup, a cluster of invocations or a cooperative type has a side of 0 or an undefined one.
    fn has_empty_size(&self, instruction: &Instruction) -> bool {
        if let Some(found) = OpDecorate::of(instruction) {
            let is_size = found.is(Decoration::BuiltIn) && found.value == Some(BuiltIn::WorkgroupSize as u32);
            return is_size && self.is_empty(found.target);
        }
        if let Some(mode) = OpExecutionMode::of(instruction) {
            return mode.mode == ExecutionMode::LocalSizeId as u32
                && mode.values.iter().any(|side| self.is_empty(side.word));
        }
        match instruction.op {
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => instruction
                .leading()
                .is_some_and(|[_component, _scope, rows, columns]| self.is_empty(rows) || self.is_empty(columns)),
            Op::TypeCooperativeVectorNV => {
                instruction.leading().is_some_and(|[_component, count]| self.is_empty(count))
            }
            // The cluster size is the only optional operand of these.
            op => {
                instruction.operands.last().is_some_and(|last| last.optional && self.is_empty(last.word))
                    && grammar::name(op).starts_with("GroupNonUniform")
            }
        }
    }

    fn is_empty(&self, size: Id) -> bool {
        let is_zero = |value: &Instruction| match value.op {
            Op::Undef | Op::ConstantNull => true,
            Op::Constant => value.operand_words().all(|word| word == 0),
            _ => false,
        };
        let Some(value) = self.0.get(&size) else { return false };
        is_zero(value)
            || (value.is_composite() && value.used_ids().filter_map(|side| self.0.get(&side)).any(|side| is_zero(side)))
    }

    /// The operands of types, modes and decorations are settled before the shader runs, and have to be constants.
    fn has_undefined_setting(&self, instruction: &Instruction) -> bool {
        let is_setting =
            instruction.is_mode() || instruction.is_decoration() || (instruction.ty.is_none() && instruction.is_type());
        is_setting && instruction.needs().any(|id| self.0.get(&id).is_some_and(|value| value.op == Op::Undef))
    }
}
