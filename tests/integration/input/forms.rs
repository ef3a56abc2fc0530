//! Every form that people bring gives the same result, or a refusal that says what to do.

use std::fs::{self, File};
use std::path::PathBuf;

use crate::common::processes::{Signal, start, stop};
use crate::common::{Outcome, SHADER, Workspace, assemble, project_file, succeed, wait_until};
use regex::RegexBuilder;

fn sample(name: &str) -> PathBuf {
    project_file("tests/inputs").join(name)
}

/// The file, and what the message must match, of each row of `forms.tsv` with this expectation.
fn forms(expectation: &str) -> Vec<(String, String)> {
    let table = fs::read_to_string(sample("forms.tsv")).unwrap();
    let rows = table.lines().map(|row| row.split('\t').collect::<Vec<_>>()).filter(|row| row[1] == expectation);
    let forms: Vec<_> = rows.map(|row| (row[0].to_owned(), row[2].to_owned())).collect();
    assert!(!forms.is_empty());
    forms
}

/// The sample gets a name that says nothing true about its content.
fn shrink(workspace: &Workspace, name: &str, rest: &str) -> Outcome {
    workspace.write("sample.glsl", fs::read(sample(name)).unwrap());
    workspace.shrink(&format!("sample.glsl {rest}"))
}

fn swap(bytes: &[u8]) -> Vec<u8> {
    bytes.chunks(4).flat_map(|word| word.iter().rev().copied()).collect()
}

#[test]
fn every_form_of_a_module_gives_the_same_result() {
    let workspace = Workspace::new();
    workspace.script("word.sh", r#"od -An -v -tx4 "$1" | grep -Eq '00050088|88000500'"#);
    let results = forms("same").into_iter().map(|(name, _)| {
        shrink(&workspace, &name, "-o out.spv ./word.sh").exits(0);
        let result = workspace.read("out.spv");
        (if name == "big-endian.spv" { swap(&result) } else { result }, name)
    });
    let results: Vec<_> = results.collect();
    assert!(results[0].0.len() < 300);
    for (result, name) in &results {
        assert!(*result == results[0].0, "{name} gives another result than {}", results[0].1);
    }
}

#[test]
fn damaged_binaries_are_reduced() {
    let workspace = Workspace::new();
    workspace.script("word.sh", r#"od -An -v -tx4 "$1" | grep -q 00050088"#);
    for (name, _) in forms("reduces") {
        shrink(&workspace, &name, "-o out.spv ./word.sh").exits(0);
        assert!(workspace.read("out.spv").len() < workspace.read("sample.glsl").len() / 2, "{name}");
        assert!(workspace.read("out.spv").chunks(4).any(|word| word == 0x0005_0088_u32.to_le_bytes()), "{name}");
    }
}

#[test]
fn anything_else_is_refused_by_name() {
    let workspace = Workspace::new();
    for (name, mention) in forms("refused") {
        let said = shrink(&workspace, &name, "-o out.spv ./check.sh").exits(1).stderr.replace("sample.glsl", "");
        let mention = RegexBuilder::new(&mention).case_insensitive(true).build().unwrap();
        assert!(mention.is_match(&said), "{name}: {said}");
        assert!(!workspace.path("out.spv").exists());
    }
    for (content, mention) in [
        (&b"float4 main() : SV_Target { return 1; }"[..], "HLSL"),
        (b"@fragment fn main() {}", "WGSL"),
        (b"AwIjBwAAAQAAAAcA", "base64 -d"),
        (b"\x1f\x8b\x08\0", "gzip"),
        (b"cache\0\0\0\x03\x02\x23\x07\0\0\x01\0", "not at its start"),
        (b"\x03\x02\x23\x07\0\0\x01\0", "inside the SPIR-V header"),
        (b"see this:\n%24 = OpFDiv %float %12 %23\n", "whole disassembly"),
        (b"hello\n", "no SPIR-V module"),
    ] {
        workspace.write("other", content);
        workspace.shrink("other -o out.spv ./check.sh").exits(1).says("cannot read other").says(mention);
    }
    workspace.shrink("missing.spv -o out.spv ./check.sh").exits(1).says("no such file");
    workspace.shrink("*.spv -o out.spv ./check.sh").exits(1).says("name their folder");
    workspace.shrink("in.spv --with . -o out.spv ./check.sh").exits(1).says("is a folder");
}

#[test]
fn a_dash_is_standard_input() {
    let workspace = Workspace::new();
    let mut command = workspace.shrink_command("- -o out.spv --step-limit=0 ./check.sh");
    Outcome::of(command.stdin(File::open(sample("xxd-p.txt")).unwrap())).exits(0);
    assert_eq!(workspace.read("out.spv"), fs::read(sample("expected.spv")).unwrap());
}

#[test]
fn text_keeps_its_numeric_ids() {
    let workspace = Workspace::new();
    shrink(&workspace, "raw-id.spvasm", "-o out.spv --step-limit=0 ./check.sh").exits(0);
    assert_eq!(workspace.read("out.spv")[20..], fs::read(sample("expected.spv")).unwrap()[20..]);
}

#[test]
fn what_was_chosen_is_said() {
    let workspace = Workspace::new();
    shrink(&workspace, "print-all.log", "-o out.spv --step-limit=0 ./check.sh")
        .exits(0)
        .says("4 modules")
        .says("taking SPIR-V 1.3");
}

#[test]
fn input_over_the_limit_is_refused_unread() {
    let workspace = Workspace::new();
    File::create(workspace.path("huge.spv")).unwrap().set_len((256 << 20) + 1).unwrap();
    workspace.shrink("huge.spv -o out.spv ./check.sh").exits(1).says("256 MB");
    if cfg!(unix) {
        workspace.shrink("/dev/zero -o out.spv ./check.sh").exits(1).says("256 MB");
    }
}

#[test]
fn assembly_without_the_assembler_names_the_package() {
    let workspace = Workspace::new();
    workspace.write("in.spvasm", SHADER);
    let mut command = workspace.shrink_command("in.spvasm -o out.spv ./check.sh");
    Outcome::of(command.env("PATH", "")).exits(1).says("spirv-as").says("install SPIRV-Tools");
}

#[test]
fn an_assembler_that_cannot_start_is_named_and_the_module_is_not_blamed() {
    let workspace = Workspace::new();
    workspace.write("in.spvasm", SHADER.repeat(2));
    workspace.stand_in("spirv-as", "echo 'libSPIRV-Tools.so: not found' >&2; exit 127");
    for line in ["in.spvasm -o out.spv true", "in.spv -o out.spvasm true"] {
        let outcome = workspace.shrink(line);
        outcome.exits(1).says("spirv-as cannot start").says("libSPIRV-Tools.so").never_says("Mend that line");
    }
}

#[test]
fn ctrl_c_ends_the_wait_for_the_assembler() {
    let workspace = Workspace::new();
    workspace.write("in.spvasm", SHADER);
    workspace.stand_in("spirv-as", r#"echo >>"$OUTSIDE/started"; exec sleep 3000"#);
    let child = start(&mut workspace.shrink_command("in.spvasm -o out.spv true"));
    wait_until("it waits", || !workspace.log("started").is_empty());
    assert!(stop(child, Signal::Interrupt).code != Some(0) && !workspace.path("out.spv").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs mkfifo")]
fn ctrl_c_ends_the_wait_for_a_pipe() {
    let workspace = Workspace::new();
    succeed(workspace.command("mkfifo").arg("pipe"));
    let child = start(&mut workspace.shrink_command("pipe -o out.spv true"));
    // Opening a pipe to write waits until it has a reader.
    let _writer = File::create(workspace.path("pipe")).unwrap();
    assert!(stop(child, Signal::Interrupt).code != Some(0) && !workspace.path("out.spv").exists());
}

#[test]
fn the_last_interesting_module_of_a_container_is_reduced() {
    let workspace = Workspace::new();
    let healthy = assemble(&SHADER.replace("OpFDiv", "OpFSub"), "spv1.0");
    workspace.write("cache.bin", [b"CACHE", &workspace.read("in.spv")[..], b"next", &healthy].concat());
    workspace.shrink("cache.bin -o out.spv ./check.sh").exits(0).says("from byte 5");
    workspace.assert_reduced();
}

#[test]
fn a_whole_file_is_reduced_in_place_under_its_own_extension() {
    let workspace = Workspace::new();
    let (top, middle, bottom) =
        ("#!amber\nSHADER fragment a SPIRV-ASM\n", "\nEND\nSHADER fragment b SPIRV-ASM\n", "\nEND\n");
    let module = SHADER[SHADER.find("OpCapability").unwrap()..].trim_end();
    workspace.write("test.amber", [top, module, middle, module, bottom].concat());
    workspace.script(
        "runner",
        r#"case $1 in *.amber) sed -n '/ a SPIRV/,/^END/p' "$1" | grep -q OpFDiv &&
           sed -n '/ b SPIRV/,/^END/p' "$1" | grep -q OpFMul;; *) exit 1;; esac"#,
    );
    workspace.shrink("test.amber -o small.spv --whole-file ./runner").exits(0);

    let text = workspace.text("small.spv");
    let modules = text.strip_prefix(top).and_then(|rest| rest.strip_suffix(bottom)?.split_once(middle));
    let (first, second) = modules.expect("the text around the modules is unchanged");
    for (module, opcode) in [(first, "OpFDiv"), (second, "OpFMul")] {
        workspace.write("part.spv", assemble(module, "spv1.0"));
        assert!(workspace.is_valid("part.spv", &[]) && module.contains(opcode) && !module.contains("OpFAdd"), "{text}");
    }
}

#[test]
fn assembly_output_gives_the_tested_words_and_can_be_read_again() {
    let workspace = Workspace::new();
    let odd = SHADER.replace("%float 2", "%float !0x7fa00123").replace("\"halve\"", r#""a\\ \"b\"; ü""#);
    let input = workspace.write("in.spv", assemble(&odd, "spv1.0"));
    let before = fs::read(&input).unwrap();
    workspace.script("keep.sh", r#"od -An -v -tx4 "$1" | grep -q 7fa00123 && grep -q 'b"; ü' "$1""#);
    workspace.shrink("in.spv -o out.spvasm ./keep.sh").exits(0);
    workspace.shrink("in.spv -o out.spv ./keep.sh").exits(0);
    assert_eq!(assemble(&workspace.text("out.spvasm"), "spv1.0"), workspace.read("out.spv"));

    workspace.shrink("out.spvasm -o again.spv --step-limit=0 ./keep.sh").exits(0);
    assert_eq!(workspace.read("again.spv"), workspace.read("out.spv"));
    assert_eq!(fs::read(input).unwrap(), before);
}
