//! `--no-undefined`, `--keep-interface` and `--target-function`, judged by code that shares nothing with the product.

use std::collections::{BTreeSet, HashMap};

use crate::common::shaders::{count, ids, is_valid, lighting, load, random_opcodes, words};
use crate::common::{Workspace, succeed, tool};
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use rspirv::dr::{Function, Instruction, Operand};
use spirv::{Op, StorageClass};
use spirv_shrink::Reducer;

fn is(instruction: &Instruction, op: Op) -> bool {
    instruction.class.opcode == op
}

/// The loads of a local variable that no store to it and no initializer dominates.
fn unset_loads(function: &Function) -> usize {
    let index: HashMap<_, _> =
        function.blocks.iter().zip(0..).map(|(block, at)| (block.label_id().unwrap(), at)).collect();
    let targets = |at: u32| {
        ids(function.blocks[at as usize].instructions.last().unwrap())
            .into_iter()
            .filter_map(|id| index.get(&id).copied())
    };
    let edges = index.values().flat_map(|from| targets(*from).map(|to| (*from, to)).chain([(*from, *from)]));
    let tree = simple_fast(&DiGraph::<(), ()>::from_edges(edges), NodeIndex::new(0));
    let locals =
        function.blocks[0].instructions.iter().filter(|each| is(each, Op::Variable) && each.operands.len() == 1);
    let locals: Vec<u32> = locals.filter_map(|variable| variable.result_id).collect();
    let mut unset = 0;
    for (at, block) in function.blocks.iter().enumerate() {
        let Some(above) = tree.strict_dominators(NodeIndex::new(at)) else { continue };
        let mut earlier: Vec<_> = above.flat_map(|block| &function.blocks[block.index()].instructions).collect();
        for each in &block.instructions {
            let reads_local = is(each, Op::Load) && locals.contains(&ids(each)[0]);
            unset += usize::from(
                reads_local && !earlier.iter().any(|store| is(store, Op::Store) && ids(store)[0] == ids(each)[0]),
            );
            earlier.push(each);
        }
    }
    unset
}

/// The loops whose merge block no branch on a computed condition leads to.
fn loops_without_exit(function: &Function) -> usize {
    let all: Vec<_> = function.all_inst_iter().collect();
    let is_computed = |id| all.iter().any(|each| each.result_id == Some(id));
    let has_exit = |merge| {
        all.iter()
            .any(|each| is(each, Op::BranchConditional) && ids(each).contains(&merge) && is_computed(ids(each)[0]))
    };
    all.iter().filter(|each| is(each, Op::LoopMerge) && !has_exit(ids(each)[0])).count()
}

fn written_outputs(module: &[u32]) -> usize {
    let module = load(module);
    let outputs = module
        .types_global_values
        .iter()
        .filter(|each| is(each, Op::Variable) && each.operands[0] == Operand::StorageClass(StorageClass::Output));
    outputs
        .filter(|output| {
            module.all_inst_iter().any(|each| is(each, Op::Store) && Some(ids(each)[0]) == output.result_id)
        })
        .count()
}

#[test]
fn no_candidate_adds_undefined_behaviour() {
    let input = words(&lighting(&[]));
    let total =
        |module: &[u32], faults: fn(&Function) -> usize| load(module).functions.iter().map(faults).sum::<usize>();
    // `attenuation` is set in both arms, so no single store dominates its load.
    assert_eq!((total(&input, unset_loads), total(&input, loops_without_exit), written_outputs(&input)), (1, 0, 2));
    let mut random = fastrand::Rng::with_seed(6);
    for round in 0..5 {
        let mut wanted = random_opcodes(&input, &mut random);
        wanted.extend([Op::LoopMerge, Op::Load].get(round));
        let is_interesting = |module: &[u32]| {
            // The one shader that does nothing is no candidate: it only checks the oracle.
            if load(module).types_global_values.len() == 2 {
                return false;
            }
            assert_eq!((count(module, Op::Undef), total(module, loops_without_exit)), (0, 0));
            assert!(written_outputs(module) >= 2);
            assert!(
                total(module, unset_loads)
                    <= usize::from(count(module, Op::Function) > 1 || count(module, Op::SelectionMerge) > 0)
            );
            wanted.iter().all(|op| count(module, *op) > 0)
        };
        let outcome = Reducer::new().no_undefined().validator(is_valid).reduce(&input, is_interesting).unwrap();
        assert!(outcome.module.len() < input.len() / 3, "{wanted:?} left {} words", outcome.module.len());
    }
}

#[test]
fn the_reflected_interface_is_the_same_before_and_after() {
    for flags in [&[][..], &["--target-env", "vulkan1.2"]] {
        let workspace = Workspace::new();
        workspace.write("in.spv", lighting(flags));
        workspace.shrink("--keep-interface in.spv -o out.spv ./check.sh").exits(0);
        workspace.assert_reduced();
        let reflect =
            |name| String::from_utf8(succeed(tool("spirv-cross").arg(workspace.path(name)).arg("--reflect"))).unwrap();
        assert_eq!(reflect("in.spv"), reflect("out.spv"));
        assert!(reflect("out.spv").contains("TallyBlock"));
        assert_eq!(count(&words(&workspace.read("out.spv")), Op::Load), 0);
    }
}

#[test]
fn only_the_target_function_changes() {
    let workspace = Workspace::new();
    let input = words(&lighting(&[]));
    workspace.write("in.spv", lighting(&[]));
    let target = load(&input).functions[1].def_id().unwrap();
    workspace.shrink(&format!("--target-function={target} in.spv -o out.spv ./check.sh")).exits(0);
    workspace.assert_reduced();

    let (before, after) = (load(&input), load(&words(&workspace.read("out.spv"))));
    let text = |instructions: &mut dyn Iterator<Item = &Instruction>| {
        instructions.map(|each| format!("{each:?}")).collect::<Vec<_>>()
    };
    assert_eq!(text(&mut before.functions[0].all_inst_iter()), text(&mut after.functions[0].all_inst_iter()));
    assert!(
        BTreeSet::from_iter(text(&mut before.global_inst_iter()))
            .is_subset(&BTreeSet::from_iter(text(&mut after.global_inst_iter())))
    );
    assert_eq!(after.functions[1].blocks.len(), 1);
}

#[test]
fn target_function_0_means_all_and_an_unknown_one_is_an_error() {
    let workspace = Workspace::new();
    workspace.shrink("--target-function=999 in.spv -o out.spv ./check.sh").exits(1).says("no function with id 999");
    assert!(!workspace.path("out.spv").exists());
    workspace.shrink("--target-function=0 in.spv -o out.spv ./check.sh").exits(0);
    workspace.shrink("in.spv -o all.spv ./check.sh").exits(0);
    assert_eq!(workspace.read("out.spv"), workspace.read("all.spv"));
}
