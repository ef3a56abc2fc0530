//! Damaged modules, and modules at the limits of the format.

use crate::common::shaders::{bytes, words};
use crate::common::{Outcome, PROGRAM, Workspace, assemble};

const FDIV: u32 = 0x0005_0088;
const BOUND: usize = 3;

/// Reduces the usual shader after `damage`, under a script that wants these words and needs no tool to read them.
fn reduce(damage: impl FnOnce(&mut Vec<u32>, usize), wanted: &[u32]) -> (Workspace, Vec<u32>) {
    let workspace = Workspace::new();
    let mut module = words(&workspace.read("in.spv"));
    let division = module.iter().position(|word| *word == FDIV).unwrap();
    damage(&mut module, division);
    workspace.write("in.spv", bytes(&module));
    let tests: Vec<String> = wanted.iter().map(|word| format!(r#"od -An -v -tx4 "$1" | grep -q {word:08x}"#)).collect();
    workspace.script("check.sh", &tests.join(" && "));
    workspace.shrink("in.spv -o out.spv ./check.sh").exits(0).never_says("panic");
    let result = words(&workspace.read("out.spv"));
    assert!(wanted.iter().all(|word| result.contains(word)));
    (workspace, result)
}

#[test]
fn damage_that_the_failure_does_not_need_is_mended() {
    let damages: [fn(&mut Vec<u32>, usize); 4] = [
        |module, division| module.truncate(division + 6),
        |module, division| drop(module.splice(division..division, [0x0003_7abc, 1, 2])),
        |module, _| module[BOUND] = 3,
        |module, _| module[BOUND] = u32::MAX,
    ];
    for (number, damage) in damages.into_iter().enumerate() {
        let (workspace, result) = reduce(damage, &[FDIV]);
        assert!(
            result.len() <= 42 && workspace.is_valid("out.spv", &[]),
            "damage {number} left {} words",
            result.len()
        );
    }
}

#[test]
fn an_unknown_opcode_that_is_needed_stays_and_the_rest_goes() {
    let (_, result) =
        reduce(|module, division| drop(module.splice(division..division, [0x0003_7abc, 1, 2])), &[0x0003_7abc]);
    // Its words may be ids, so the input variable that one of them names stays, and stays listed.
    assert!(result.len() <= 43, "{} words", result.len());
}

#[test]
fn id_0_is_reduced() {
    let (_, result) = reduce(|module, division| module[division + 2] = 0, &[FDIV]);
    assert!(result.len() <= 42, "{} words", result.len());
}

#[test]
fn where_nothing_decodes_words_are_deleted() {
    let noise = |module: &mut Vec<u32>, _| drop(module.splice(5.., [0].into_iter().chain(0xffff_1000..0xffff_1400)));
    let (_, result) = reduce(noise, &[0xffff_1111, 0xffff_1300]);
    // Without the 0 the validator would have another complaint.
    assert_eq!(result[5..], [0, 0xffff_1111, 0xffff_1300]);
}

#[test]
#[cfg_attr(windows, ignore = "needs ulimit")]
fn two_thousand_nested_constructs_and_the_highest_bound_fit_in_2_gb() {
    let opening = (0..2000)
        .map(|n| format!("OpSelectionMerge %m{n} None\nOpBranchConditional %c %t{n} %m{n}\n%t{n} = OpLabel\n"));
    let closing = (0..2000).rev().map(|n| format!("OpBranch %m{n}\n%m{n} = OpLabel\n"));
    let text = format!(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Vertex %main \"\"\n%void = OpTypeVoid\n\
         %fn = OpTypeFunction %void\n%bool = OpTypeBool\n%float = OpTypeFloat 32\n%c = OpUndef %bool\n%x = OpUndef %float\n\
         %main = OpFunction %void None %fn\n%entry = OpLabel\n{}%quotient = OpFDiv %float %x %x\n{}OpReturn\nOpFunctionEnd\n",
        opening.collect::<String>(),
        closing.collect::<String>(),
    );
    let mut module = words(&assemble(&text, "spv1.0"));
    let division = module.iter().position(|word| *word == FDIV).unwrap();
    (module[BOUND], module[division + 2]) = (u32::MAX, u32::MAX - 1);
    let workspace = Workspace::new();
    workspace.write("in.spv", bytes(&module));
    let capped = r#"ulimit -v 2000000 && exec "$0" -j2 in.spv -o out.spv ./check.sh"#;
    Outcome::of(workspace.command("sh").args(["-c", capped, PROGRAM])).exits(0);
    assert_eq!(workspace.read("out.spv").len(), 156);
}
