//! Merging constants can give an array any number for its length, and a driver then tries to allocate it.

use rustc_hash::FxHashMap;
use spirv::Op;

use crate::module::view::{OpConstant, OpTypeArray};
use crate::module::{Id, Module, Serial};

/// Up to here an array may grow, so that it can share a small constant.
const HARMLESS: u64 = 16;

pub fn is_any_longer(old: &Module, new: &Module) -> bool {
    let long = long_arrays(new);
    if long.is_empty() {
        return false;
    }
    let before = long_arrays(old);
    long.iter().any(|(array, length)| before.get(array).is_none_or(|old_length| old_length < length))
}

/// A specialization constant counts with its default value.
fn long_arrays(module: &Module) -> FxHashMap<Serial, u64> {
    let mut numbers: FxHashMap<Id, u64> = FxHashMap::default();
    let mut lengths = FxHashMap::default();
    for global in module.instructions.iter().take_while(|each| each.op != Op::Function) {
        if let (Some(id), Some(OpConstant { low_word, high_word })) = (global.id, OpConstant::of(global)) {
            numbers.insert(id, u64::from(high_word.unwrap_or(0)) << u32::BITS | u64::from(low_word));
        } else if let Some(length) = OpTypeArray::of(global).and_then(|array| numbers.get(&array.length?))
            && *length > HARMLESS
        {
            lengths.insert(global.serial, *length);
        }
    }
    lengths
}
