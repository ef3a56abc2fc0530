//! A file that is reduced whole keeps every byte around its modules.

use super::fixtures::*;
use crate::cancel::Cancel;
use crate::input::TestCase;
use crate::module::Version;

const SMALL: &str = "OpCapability Shader\nOpMemoryModel Logical GLSL450\n%void = OpTypeVoid";

fn whole(content: impl AsRef<[u8]>) -> TestCase {
    open(content).unwrap().whole(&reading()).unwrap().case
}

fn file_of(case: &TestCase) -> Vec<u8> {
    case.files(&Cancel::new()).unwrap().remove(0).content.into_owned()
}

#[test]
fn only_the_module_that_changed_is_written_anew() {
    let small = read(SMALL).module;
    let surroundings: [(&[u8], &[u8]); 5] = [
        (b"", b""),
        (b"#!amber\n# Z\xe4hler\nSHADER compute a SPIRV-ASM\n", b"\nEND\n"),
        (b"\xef\xbb\xbf; RUN: spirv-as %s\n\n", b"\n\n; CHECK: OpCapability Shader\n; CHECK: OpMemoryModel A B\n"),
        (b"[compute shader spirv]\n; SPIR-V\n; Version: 1.0\n", b"\n\n[test]\n"),
        (b"const char *text = R\"(", b")\";\n"),
    ];
    for (before, after) in surroundings {
        let second = [b"\nnext:\n", TEXT.as_bytes()].concat();
        let content = [before, headless().as_bytes(), after, &second].concat();
        let case = whole(&content);
        assert_eq!(file_of(&case), content);

        let changed = file_of(&case.with_module(0, &small));
        let inside = changed.strip_prefix(before).and_then(|rest| rest.strip_suffix(&[after, &second].concat()[..]));
        let inside = String::from_utf8_lossy(inside.expect("the text around the module has changed"));
        assert_eq!(inside.lines().map(str::trim).collect::<Vec<_>>().join("\n"), SMALL);
    }
}

#[test]
fn line_ends_and_indentation_are_those_of_the_file() {
    let long_name = read(&SMALL.replace("%void", "OpName %1 \"a_name_of_some_length\"\n%1")).module;
    let content = each_line(SMALL, |_, line| format!("\t{line}\r"));
    let changed = String::from_utf8(file_of(&whole(content).with_module(0, &long_name))).unwrap();
    assert!(changed.split_inclusive('\n').all(|line| line.starts_with('\t') && line.ends_with("\r\n")), "{changed}");
    assert_eq!(read(&changed).module, long_name);
}

#[test]
fn a_module_that_cannot_be_replaced_stays_with_a_note() {
    let quoted = each_line(TEXT, |_, line| format!("// CHECK: {line}"));
    for other in [hex_rows(), quoted, TEXT.replace("OpLabel", "OpLabl")] {
        let file = open(format!("{other}\nthen\n{TEXT}")).unwrap().whole(&reading()).unwrap();
        assert_eq!(file.case.modules(), [MODULE.into()]);
        assert!(file.notes[0].contains("is left out of the reduction"), "{:?}", file.notes);
        assert!(open(other).unwrap().whole(&reading()).err().unwrap().to_string().contains("--whole-file"));
    }
    assert!(open(MODULE).unwrap().whole(&reading()).is_err());
}

#[test]
fn a_module_keeps_its_version() {
    let case = whole(format!("a\n{TEXT}"));
    let mut newer = MODULE.to_vec();
    Version::new(1, 3).stamp(&mut newer);
    assert!(case.can_hold(0, MODULE) && !case.can_hold(0, &newer));
}
