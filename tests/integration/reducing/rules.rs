//! `--no-undefined`, `--keep-interface` and `--target-function`, judged by code that shares nothing with the product.

use std::collections::BTreeSet;

use crate::common::shaders::{bytes, count, ids, is_valid, lighting, load, random_opcodes, words};
use crate::common::{Workspace, succeed, tool};
use rspirv::dr::{Instruction, Operand};
use spirv::{Op, StorageClass};
use spirv_shrink::Reducer;

fn is(instruction: &Instruction, op: Op) -> bool {
    instruction.class.opcode == op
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
fn a_result_without_undefined_behaviour_still_runs_and_writes_its_outputs() {
    let input = words(&lighting(&[]));
    assert_eq!(written_outputs(&input), 2);
    let mut wanted = random_opcodes(&input, &mut fastrand::Rng::with_seed(6));
    wanted.push(Op::LoopMerge);
    let is_interesting = |module: &[u32]| {
        assert_eq!(count(module, Op::Undef), 0);
        wanted.iter().all(|op| count(module, *op) > 0)
    };
    let outcome = Reducer::new().no_undefined().validator(is_valid).reduce(&input, is_interesting).unwrap();
    assert!(outcome.module.len() < input.len() / 3, "{} words are left", outcome.module.len());
    assert!(written_outputs(&outcome.module) >= 2);
    let workspace = Workspace::new();
    workspace.write("out.spv", bytes(&outcome.module));
    workspace.shrink("--run out.spv").exits(0);
}

#[test]
fn the_used_interface_loses_bindings_and_keeps_its_outputs() {
    let workspace = Workspace::new();
    workspace.write("in.spv", lighting(&[]));
    workspace.shrink("--keep-interface=used in.spv -o out.spv ./check.sh").exits(0);
    workspace.assert_reduced();
    let reflect = |name| -> serde_json::Value {
        serde_json::from_slice(&succeed(tool("spirv-cross").arg(workspace.path(name)).arg("--reflect"))).unwrap()
    };
    let (before, after) = (reflect("in.spv"), reflect("out.spv"));
    assert_eq!((&before["entryPoints"], &before["outputs"]), (&after["entryPoints"], &after["outputs"]));
    assert!(before["ssbos"].is_array() && after["ssbos"].is_null());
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
