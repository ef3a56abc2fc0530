//! `--anonymize`, and the warning without it.

use crate::common::shaders::lighting;
use crate::common::{HAS_FDIV, SHADER, Workspace, assemble};

const SOURCE: &str = include_str!("../../shaders/lighting.frag");

fn holds(module: &[u8], text: &str) -> bool {
    module.windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
fn no_word_of_the_source_remains_even_after_one_step() {
    for (flag, limit) in [("-gVS", "--step-limit=1"), ("-gVS", ""), ("-g", "--step-limit=1")] {
        let workspace = Workspace::new();
        workspace.write("in.spv", lighting(&[flag]));
        assert!(holds(&workspace.read("in.spv"), "float attenuate(float lampDistance)"));
        workspace.shrink(&format!("--anonymize {limit} in.spv -o out.spv ./check.sh")).exits(0).says("constants");
        let output = workspace.read("out.spv");
        let words =
            SOURCE.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() >= 4).chain(["lighting.frag"]);
        // Every shader has a `main`, so that name may stay.
        for word in words.filter(|word| *word != "main") {
            assert!(!holds(&output, word), "{word} is left with {flag} {limit}");
        }
        workspace.assert_reduced();
    }
}

#[test]
fn a_name_whose_length_is_needed_is_scrambled() {
    let workspace = Workspace::new();
    workspace.script("check.sh", r#"spirv-dis "$1" | grep -Eq 'OpName %[A-Za-z0-9_]+ ".{5}"'"#);
    workspace.shrink("--anonymize in.spv -o out.spv ./check.sh").exits(0);
    let output = workspace.read("out.spv");
    assert!(
        workspace.disassembly("out.spv").contains("OpName") && !holds(&output, "halve") && !holds(&output, "color")
    );
}

#[test]
fn a_name_that_is_needed_itself_is_listed() {
    let workspace = Workspace::new();
    workspace.script("check.sh", r#"grep -q halve "$1""#);
    workspace.shrink("--anonymize in.spv -o out.spv ./check.sh").exits(3).says("halve").never_says("color");
    assert!(!holds(&workspace.read("out.spv"), "color"));
}

#[test]
fn text_in_an_unknown_instruction_is_removed_or_listed() {
    let workspace = Workspace::new();
    let unknown = [&0x0004_7ab0_u32.to_le_bytes()[..], b"trade secret"].concat();
    workspace.write("in.spv", [workspace.read("in.spv"), unknown].concat());
    workspace.shrink("--anonymize in.spv -o out.spv true").exits(0);
    assert!(!holds(&workspace.read("out.spv"), "secret"));
    workspace.shrink("--anonymize in.spv -o out.spv -- grep -q secret").exits(3).says("secret");
}

#[test]
fn a_kernels_format_string_counts_as_text() {
    let workspace = Workspace::new();
    let letters: String = "plan".bytes().map(|letter| format!("%c{letter} = OpConstant %char {letter}\n")).collect();
    let kernel = format!(
        "OpCapability Kernel\nOpCapability Linkage\nOpCapability Int8\nOpCapability Addresses\nOpMemoryModel Physical64 OpenCL\n\
         %char = OpTypeInt 8 0\n%uint = OpTypeInt 32 0\n%four = OpConstant %uint 4\n%text = OpTypeArray %char %four\n{letters}\
         %format = OpConstantComposite %text %c112 %c108 %c97 %c110\n"
    );
    workspace.write("in.spv", assemble(&kernel, "spv1.0"));
    workspace.shrink("--anonymize --step-limit=0 in.spv -o out.spv true").exits(3).says("plan");
    workspace.shrink("--anonymize --step-limit=1 in.spv -o out.spv true").exits(0);
}

#[test]
fn without_the_flag_a_path_in_the_result_gets_a_warning() {
    let workspace = Workspace::new();
    let with_path =
        SHADER.replacen("OpName", "%file = OpString \"/studio/art/sky.frag\"\nOpSource GLSL 450 %file\nOpName", 1);
    workspace.write("in.spv", assemble(&with_path, "spv1.0"));
    workspace.shrink("in.spv -o out.spv ./check.sh").exits(0).never_says("--anonymize");
    workspace.script("check.sh", &format!(r#"grep -q /studio/art "$1" && {HAS_FDIV}"#));
    workspace.shrink("in.spv -o out.spv ./check.sh").exits(0).says("--anonymize");
}
