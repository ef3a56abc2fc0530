//! The summary and `--explain` name the lines from which the remaining code came.

use super::{REVERSAL, compile, mirror, named};
use crate::common::{Outcome, Workspace, assemble, names_in, succeed, tool};

#[track_caller]
fn assert_leads_to_the_reversal(outcome: Outcome) {
    let outcome = outcome.exits(0).never_says("note: to be told");
    assert!(matches!(named(&outcome)[..], [only] if only.ends_with(REVERSAL)), "{}", outcome.stderr);
}

#[test]
fn both_kinds_of_line_record_lead_into_an_included_file() {
    for flags in ["-g", "-gVS"] {
        let workspace = mirror(flags);
        assert_leads_to_the_reversal(workspace.shrink("in.spv -o out.spvasm -j1 --explain ./check.sh"));
        let listing = workspace.text("out.spvasm");
        let reversal = listing.lines().find(|line| line.contains("OpBitReverse")).unwrap();
        assert!(reversal.ends_with("; bits.h:3; without it: no failure"), "{listing}");
        assert!(!listing.contains("lib/") && !listing.contains("mirror.comp"), "{listing}");
    }
}

#[test]
fn a_call_that_the_optimizer_has_inlined_leads_to_the_callee() {
    let workspace = mirror("-g");
    succeed(tool("spirv-opt").current_dir(workspace.folder()).args(["-O", "in.spv", "-o", "in.spv"]));
    assert_leads_to_the_reversal(workspace.shrink("in.spv -o out.spv -j1 ./check.sh"));
}

#[test]
fn lines_survive_leading_passes_that_strip_them() {
    // In the second case the crash needs the lines gone, and they are found again by id.
    for (passes, condition) in [("-O", "! has OpFunctionCall"), ("--ssa-rewrite", "! has OpLine")] {
        let workspace = mirror("-g");
        let body = format!(
            r#"for word; do case $word in *.spv) module=${{module:-$word}} ;; esac; done
            case " $* " in *' --loop-peeling '*) ;; *) exec spirv-opt "$@" ;; esac
            has() {{ spirv-dis "$word" | grep -q "$1"; }}
            spirv-opt "$@" && has OpBitReverse && {condition} && kill -SEGV $$
            exit 0"#
        );
        workspace.script("spirv-opt-9.9", &body);
        let command = format!("./spirv-opt-9.9 --strip-debug {passes} --loop-peeling {{}} -o {{out}}");
        let outcome = workspace.shrink(&format!("in.spv -o out.spv -j1 --find-pass --crash -- {command}"));
        let outcome = outcome.exits(0).says("Guilty pass: --loop-peeling");
        assert!(named(&outcome).first().is_some_and(|first| first.ends_with(REVERSAL)), "{}", outcome.stderr);
    }
}

#[test]
fn a_resume_names_the_line_even_if_it_ends_on_the_stored_best_module() {
    let workspace = mirror("-g");
    let line = "in.spv -o out.spv -j1 --state state ./check.sh";
    assert_leads_to_the_reversal(workspace.shrink(line));
    assert_leads_to_the_reversal(workspace.shrink(line).says("Resuming"));
    let stored = workspace.read("out.spv");
    assert_leads_to_the_reversal(workspace.shrink(&format!("--step-limit 1 {line}")));
    assert_eq!(workspace.read("out.spv"), stored);
}

#[test]
fn each_module_leads_to_its_own_source_after_a_link_is_cut() {
    let workspace = Workspace::new();
    let source = |class: &str, code: &str| {
        format!(
            "#version 450\nlayout(location = 0) {class} float a;\nlayout(location = 1) {class} float b;\n\
             void main() {{\n{code}\n}}"
        )
    };
    compile(&workspace, "a.vert", &source("out", "a = 1.0;\nb = a / 3.0;"), "-g -o a.spv");
    compile(&workspace, "b.frag", &source("in", "float c = a;\n\nc = mod(c, b);"), "-g -o b.spv");
    workspace.script(
        "link.sh",
        r#"spirv-dis "$1" >one && spirv-dis "$2" >two && grep -q OpFDiv one && grep -q OpFMod two &&
        [ "$(grep -c Location one)" = "$(grep -c Location two)" ]"#,
    );
    let outcome = workspace.shrink("a.spv --with b.spv -o small.spv -j1 ./link.sh").exits(0);
    assert_eq!(named(&outcome), ["a.vert:6  b = a / 3.0;", "b.frag:7  c = mod(c, b);"]);
}

#[test]
fn a_linked_module_never_leads_to_the_wrong_file() {
    let workspace = mirror("-g");
    compile(&workspace, "first.vert", "#version 450\nvoid main() {\n  gl_PointSize = 1.0;\n}", "-g -o first.spv");
    compile(
        &workspace,
        "second.comp",
        "#version 450\nint a; void main() {\n  a = bitfieldReverse(a);\n}",
        "-g -o second.spv",
    );
    succeed(tool("spirv-link").current_dir(workspace.folder()).args(["first.spv", "second.spv", "-o", "in.spv"]));
    let outcome = workspace.shrink("in.spv -o out.spv -j1 ./check.sh").exits(0);
    // The second is for a linker that renumbers its lines.
    assert!(matches!(named(&outcome)[..], ["line 3" | "second.comp:3  a = bitfieldReverse(a);"]), "{}", outcome.stderr);
}

#[test]
fn operations_come_before_loads_and_stores_and_five_lines_are_named() {
    let workspace = Workspace::new();
    let source = "#version 450\nlayout(binding = 0) buffer Cells { int a, b; };\nvoid main() {\n\
                  b = 7;\na = -a;\na = ~a;\na *= a;\na /= a;\n#line 437\na = bitCount(a);\n}";
    compile(&workspace, "many.comp", source, "-g -o in.spv");
    // It wants all of the code as it is.
    let script = r#"[ "$(spirv-dis "$1" | grep -cE 'OpStore|OpSNegate|OpNot|OpIMul|OpSDiv|OpBitCount')" = 11 ]"#;
    workspace.script("check.sh", script);
    let outcome = workspace.shrink("in.spv -o out.spv -j1 --step-limit 3 ./check.sh").exits(0);
    let places: Vec<&str> = named(&outcome).iter().map(|line| line.split("  ").next().unwrap()).collect();
    assert_eq!(
        places,
        ["many.comp:5", "many.comp:6", "many.comp:7", "many.comp:8", "many.comp:437", "and 1 more line"]
    );
    outcome.says("many.comp:437  a = bitCount(a);");
}

#[test]
fn a_result_without_code_is_told_by_the_names_of_its_declarations() {
    let workspace = mirror("-g");
    workspace.script("check.sh", r#"spirv-dis "$1" | grep -q OpTypeStruct"#);
    let outcome = workspace.shrink("in.spv -o out.spv -j1 ./check.sh").exits(0);
    outcome.says("were named:\n    Cells").never_says("mirror.comp:");
}

#[test]
fn under_anonymize_only_standard_error_has_the_lines() {
    let workspace = mirror("-g");
    assert_leads_to_the_reversal(
        workspace.shrink("in.spv -o out.spvasm -j1 --explain --anonymize --report bug ./check.sh"),
    );
    let bundle = names_in(&workspace.path("bug")).into_iter().map(|name| format!("bug/{name}"));
    for file in bundle.chain(["out.spvasm".to_owned()]).filter(|file| workspace.path(file).is_file()) {
        let text = workspace.text(&file);
        assert!(
            ["bits.h", ":3;", "bitfieldReverse", "came from"].iter().all(|secret| !text.contains(secret)),
            "{file}: {text}"
        );
    }
}

#[test]
fn an_input_without_lines_gets_one_note_with_the_flag_of_its_compiler() {
    let workspace = mirror("");
    let mut module = workspace.read("in.spv");
    let note = |input: &str| {
        let outcome = workspace.shrink(&format!("{input} --step-limit 1 ./check.sh")).exits(0);
        let notes: Vec<&str> = outcome.stderr.lines().filter(|line| line.contains("source lines")).collect();
        assert_eq!(notes.len(), 1, "{}", outcome.stderr);
        notes[0].to_owned()
    };
    assert!(note("in.spv -o out.spv").ends_with("glslang `-g`"));
    // The generator's number is the high half of the third word.
    module[10] = 14;
    workspace.write("in.spv", module);
    assert!(note("in.spv -o out.spv").ends_with("dxc `-Zi`"));
    let text = workspace.disassembly("in.spv").replace("OpSource GLSL", "OpSource OpenCL_C");
    workspace.write("in.spv", assemble(&text, "spv1.0"));
    assert!(note("in.spv -o out.spv").ends_with("clang `-g`"));
}

#[test]
fn explain_says_what_requires_an_instruction() {
    let workspace = Workspace::new();
    workspace.script("check.sh", r#"spirv-dis "$1" | grep -q OpFDiv && spirv-dis "$1" | grep -q Fragment"#);
    workspace.shrink("in.spv -o out.spvasm -j1 --explain ./check.sh").exits(0);
    let listing = workspace.text("out.spvasm");
    assert!(!listing.contains("an invalid module"), "{listing}");
    let mode = listing.lines().find(|line| line.contains("OpExecutionMode")).unwrap();
    assert!(mode.contains("; invalid without it: \"") && mode.contains("OriginLowerLeft"), "{listing}");
}
