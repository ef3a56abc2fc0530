//! An instruction that is too long for one word count goes on in the next ones, which mean nothing without it.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::state::Repair;
use crate::module::{Instruction, Serial};

fn is_continuation(instruction: &Instruction) -> bool {
    use Op::*;
    matches!(
        instruction.op,
        SourceContinued
            | TypeStructContinuedINTEL
            | ConstantCompositeContinuedINTEL
            | SpecConstantCompositeContinuedINTEL
    )
}

impl Repair<'_> {
    pub(super) fn remove_orphaned_continuations(&self, instructions: &mut Vec<Instruction>) {
        let mut heads: FxHashMap<Serial, &Instruction> = FxHashMap::default();
        let mut head = None;
        for (_, global) in self.base.global_instructions() {
            if is_continuation(global) {
                heads.extend(head.map(|head| (global.serial, head)));
            } else {
                head = Some(global);
            }
        }
        if heads.is_empty() {
            return;
        }
        let (mut latest_op, mut latest_serial) = (Op::Nop, Instruction::NEW);
        instructions.retain(|each| {
            if !is_continuation(each) {
                (latest_op, latest_serial) = (each.op, each.serial);
                return true;
            }
            heads.get(&each.serial).is_none_or(|head| head.op == latest_op && head.serial == latest_serial)
        });
    }
}
