//! Failures that need many instructions, or that come and go with the ids.

use std::collections::BTreeSet;

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Operand};
use spirv::{AddressingModel, Capability, ExecutionModel, FunctionControl, MemoryModel, Op};
use spirv_shrink::{Outcome, Reducer};

use crate::common::shaders::{count, load};

const FIRST_TAG: u32 = 1000;

/// A chain of arithmetic in which every `gap`th step is an exclusive or with a constant of its own.
fn chain(length: u32, gap: u32) -> Vec<u32> {
    let mut builder = Builder::new();
    builder.set_version(1, 0);
    builder.capability(Capability::Shader);
    builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (void, int) = (builder.type_void(), builder.type_int(32, 1));
    let signature = builder.type_function(void, []);
    let one = builder.constant_bit32(int, 1);
    let main = builder.begin_function(void, None, FunctionControl::NONE, signature).unwrap();
    builder.begin_block(None).unwrap();
    let mut value = one;
    for step in 1..=length {
        let next = if step % gap == 0 {
            let tag = builder.constant_bit32(int, FIRST_TAG + step);
            builder.bitwise_xor(int, None, value, tag)
        } else if step % 2 == 0 {
            builder.i_add(int, None, value, one)
        } else {
            builder.i_mul(int, None, value, value)
        };
        value = next.unwrap();
    }
    builder.ret().unwrap();
    builder.end_function().unwrap();
    builder.entry_point(ExecutionModel::Vertex, main, "main", []);
    builder.module().assemble()
}

/// How many of the constants an exclusive or still takes.
fn tags_in_use(module: &[u32]) -> usize {
    let module = load(module);
    let tags = module
        .types_global_values
        .iter()
        .filter(|each| matches!(each.operands[..], [Operand::LiteralBit32(FIRST_TAG..)]));
    let xors = module.all_inst_iter().filter(|each| each.class.opcode == Op::BitwiseXor);
    let taken: BTreeSet<u32> = xors.filter_map(|xor| xor.operands[1].id_ref_any()).collect();
    tags.filter(|tag| taken.contains(&tag.result_id.unwrap())).count()
}

fn reduce(jobs: usize, module: &[u32], is_interesting: impl Fn(&[u32]) -> bool + Sync) -> Outcome {
    Reducer::new().jobs(jobs).reduce(module, is_interesting).unwrap()
}

#[test]
fn many_like_instructions_cost_few_runs_each() {
    const NEEDED: usize = 60;
    let is_interesting = |module: &[u32]| tags_in_use(module) == NEEDED;
    let outcome = reduce(1, &chain(NEEDED as u32 * 13, 13), is_interesting);
    assert_eq!((count(&outcome.module, Op::IAdd), count(&outcome.module, Op::IMul)), (0, 0));
    assert!(outcome.steps < 5 * NEEDED as u64, "{} steps", outcome.steps);
    assert_eq!(reduce(1, &outcome.module, is_interesting).module, outcome.module);
}

/// Stands for the order of a hash table: any change of ids gives another number below 6.
fn layout(module: &[u32], seed: u32) -> u32 {
    let module = load(module);
    let ids = module.all_inst_iter().filter_map(|each| each.result_id);
    let hash = ids.fold(seed, |hash, id| (hash ^ id).wrapping_mul(0x9e37_79b1).rotate_left(13));
    hash % 6
}

/// A few lucky yeses can lead to a small module before anything points to the ids, so not every table reaches the end.
#[test]
fn a_failure_that_few_sets_of_ids_show_is_reduced_all_the_same() {
    let input = chain(300, 200);
    let reduce_with = |jobs, seed| {
        let wanted = layout(&input, seed);
        reduce(jobs, &input, |module| tags_in_use(module) == 1 && layout(module, seed) == wanted)
    };
    let steady = reduce(1, &input, |module| tags_in_use(module) == 1).module.len();
    let outcomes: Vec<Outcome> = (0..8).map(|seed| reduce_with(1, seed)).collect();
    let sizes: Vec<usize> = outcomes.iter().map(|outcome| outcome.module.len()).collect();
    assert!(sizes.iter().filter(|size| **size == steady).count() >= 4, "{sizes:?} against {steady}");
    assert!(sizes.iter().all(|size| *size < 3 * steady), "{sizes:?} against {steady}");
    assert!(outcomes.iter().all(|outcome| outcome.steps < 600));
    assert_eq!(reduce_with(4, 1).module, outcomes[1].module);
}

#[test]
fn a_failure_that_needs_one_id_keeps_it() {
    let input = chain(300, 200);
    let id_of_xor = |module: &[u32]| {
        load(module).all_inst_iter().find(|each| each.class.opcode == Op::BitwiseXor).and_then(|xor| xor.result_id)
    };
    let outcome = reduce(1, &input, |module| id_of_xor(module) == id_of_xor(&input));
    assert_eq!((count(&outcome.module, Op::IAdd), count(&outcome.module, Op::IMul)), (0, 0));
    assert!(outcome.steps < 30, "{} steps", outcome.steps);
}
