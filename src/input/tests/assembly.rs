use super::fixtures::*;
use crate::input::Reading;
use crate::module::Version;

#[test]
fn margins_come_off_assembly_and_its_strings() {
    for margin in MARGINS {
        assert_same(&each_line(&format!("the build failed:\n{TEXT}\nit took 3 s\n"), margin));
    }
}

#[test]
fn a_margin_may_stand_on_the_right_or_on_the_first_line_only() {
    assert_same(&each_line(TEXT, |n, line| format!("{line} (log.c:{n})")));
    assert_same(&format!("12:00:01 ERROR bad module: {}\n12:00:02 INFO done\n", headless()));
}

#[test]
fn a_diff_gives_its_new_side() {
    let hunk = each_line(TEXT, |_, line| match line.contains("OpName") {
        true => format!("-  OpName %1 \"old\"\n+{line}"),
        false => format!(" {line}"),
    });
    assert_same(&format!("--- a/x\n+++ b/x\n@@ -1,31 +1,31 @@\n{hunk}"));
}

#[test]
fn string_literals_of_programs_are_opened() {
    let json = |text: &str| serde_json::to_string(text).unwrap();
    let unquoted = |text: &str| json(text)[1..json(text).len() - 1].to_owned();
    assert_same(&format!("const std::string text = R\"({})\";\nRun(text);\n", headless()));
    assert_same(&format!("let text = r#\"\n{TEXT}\"#;\n"));
    assert_same(&format!("text = r'''{}'''\n", headless()));
    assert_same(&format!(
        "const char *s =\n{};\n",
        each_line(TEXT, |_, line| json(&format!("{line}\n")) + " // \"x\"")
    ));
    assert_same(&format!("lines = [\n{}]\n", each_line(TEXT, |_, line| json(line) + ",")));
    assert_same(&format!("char *s = \"\\\n{}\";\n", each_line(TEXT, |_, line| unquoted(line) + "\\n\\")));
    assert_same(&format!("{{\"name\": \"sum\", \"asm\": {}, \"ok\": false}}", json(TEXT)));
    assert_same(&each_line(TEXT, |n, line| format!("{{\"time\":\"{n}\",\"log\":{},\"to\":\"out\"}}", json(line))));
    assert_same(
        &json(TEXT)
            .replace("OpMemoryModel Logical GLSL450\\n", "OpMemoryModel Logical GLSL450\\n\"\n\"")
            .replace("LocalSize ", "LocalSize \"\n  \""),
    );
}

#[test]
fn web_pages_and_mail_keep_their_module() {
    assert_same(&format!("<p>It fails:</p><pre>{}</pre>\n", html_escape::encode_double_quoted_attribute(headless())));
    assert_same(&TEXT.replace("  Op", "\u{a0}\u{a0}Op"));
    assert_same(&TEXT.replace("LocalSize 1 1 1", "LocalSize\n1 1 1"));
    assert_same(&TEXT.replace('\n', "\r"));
}

#[test]
fn a_carriage_return_in_a_string_of_an_lf_file_is_kept() {
    assert!(read(&TEXT.replace("main() {\n", "main() {\r\n")).module.windows(3).any(|bytes| bytes == b"{\r\n"));
}

#[test]
fn excerpts_and_prose_around_a_module_are_left() {
    let module = headless();
    for around in [
        "error: bad call\n  %6 = OpFunctionCall %3 %7\n",
        "see:\n%7 = OpFunction %3 None %4\n%8 = OpLabel\nOpReturn\nOpFunctionEnd\n",
        "It needs OpCapability Shader\n",
        "With \"OpMemoryModel Logical Vulkan\" it works.\n",
        "OpReturn is fine, and so is the magic number 0x07230203.\n",
        "```\nOpCapability Shader\nOpMemoryModel Logical GLSL450\n...\n```\n",
    ] {
        assert_same(&format!("{around}{module}\n"));
        assert_same(&format!("{module}\n{around}"));
    }
}

#[test]
fn a_broken_line_is_named_wherever_it_stands() {
    for (good, broken) in [
        ("OpCapability Shader\n", "Capability broken\n"),
        ("OpMemoryModel", "OpMemoryModle broken"),
        ("OpExecutionMode", "broken output of another thread\nOpExecutionMode"),
        ("%3 = OpTypeVoid", "3 = OpTypeVoid ; broken"),
        ("OpName %1 \"main\"", "OpName %1 ; broken"),
        ("%7 = OpFunction", "[... broken ...]\n%7 = OpFunction"),
        ("%7 = OpFunction", "7 = OpFunction ; broken"),
        ("%8 = OpLabel", "%8 = Label ; broken"),
    ] {
        for margin in [MARGINS[0], MARGINS[10]] {
            let text = each_line(&format!("title\n\n{}\nthe end\n", TEXT.replacen(good, broken, 1)), margin);
            assert_blames(line_of(&text, "broken"), &text);
        }
    }
    let cut = format!("{}FunctionEnd\n", TEXT.trim_end().trim_end_matches("OpFunctionEnd"));
    assert_blames(cut.lines().count(), &cut);
}

#[test]
fn a_module_that_breaks_the_layout_rules_keeps_every_instruction() {
    for text in [
        format!("OpName %1 \"a\"\n{}", headless()),
        TEXT.replace("%3 = OpTypeVoid", "OpCapability Int64\nOpNop\n%3 = OpTypeVoid"),
        TEXT.replace("%3 = OpTypeVoid", "OpMemoryModel Logical GLSL450\n%3 = OpTypeVoid"),
    ] {
        assert_eq!(read(&text).module.len(), MODULE.len() + 12, "{text}");
    }
    assert_eq!(read(&TEXT.replace("OpMemoryModel Logical GLSL450", "")).module.len(), MODULE.len() - 12);
}

#[test]
fn assembly_that_is_cut_short_is_read_with_a_note() {
    let input = read(&TEXT[..TEXT.find("OpReturn").unwrap()]);
    assert!(input.notes[0].contains("ends inside a function"));
}

#[test]
fn an_opcode_newer_than_the_stated_version_is_kept_with_a_note() {
    let input = read(&TEXT.replace("OpFunctionCall", "OpCopyLogical"));
    assert_eq!(input.module[..8], MODULE[..8]);
    assert!(input.notes[0].contains("newer than"));
}

#[test]
fn line_numbers_may_touch_the_instructions() {
    let text = "OpCapability Shader\nOpMemoryModel Logical GLSL450\n%1 = OpTypeVoid\n";
    assert_eq!(read(&each_line(text, |n, line| format!("{}{line}", n + 8))).module, read(text).module);
}

#[test]
fn escaped_bytes_make_their_letter() {
    let text = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpName %1 \"ü\"\n";
    assert_eq!(read(&format!("b'{}'", text.as_bytes().escape_ascii())).module, read(text).module);
}

#[test]
fn each_of_several_modules_has_its_place_and_is_read_alone() {
    let other = TEXT.replace("LocalSize 1", "LocalSize 2");
    let broken = TEXT.replace("OpLabel", "OpLabl");
    let height = TEXT.lines().count();
    for (text, place) in [
        (format!("{other}{TEXT}"), format!("from line {}", height + 6)),
        (format!("{broken}then\n{}", headless()), format!("from line {}", height + 2)),
        (other.clone() + &hex_rows(), format!("from line {}", height + 1)),
        (hex_rows().repeat(2), format!("from byte {} of the data that starts on line 1", MODULE.len())),
        (format!("{:?}", [MODULE, MODULE]), "from line 1".to_owned()),
    ] {
        assert_same(&text);
        let file = open(&text).unwrap();
        assert_eq!((file.count(), file.place(1)), (2, place), "{text}");
    }
    assert_eq!(read_all(format!("{TEXT}END\n{other}"))[0], MODULE);
    assert_eq!(read_all(format!("{:?}", [MODULE; 3])), [MODULE; 3]);
}

#[test]
fn a_remark_after_an_instruction_is_left_out() {
    for remark in ["# here", "#", "<-- it's \"this", "// why?", "/* wrong */", "<<< bug", "← here", "-- sic", "(fails)"]
    {
        for marked in ["OpFunctionCall", "OpFunctionEnd", "OpMemoryModel", "OpCapability Shader\n", "OpName"] {
            let is_marked = |line: &str| format!("{line}\n").contains(marked);
            assert_same(&each_line(TEXT, |_, line| match is_marked(line) {
                true => format!("{line}  {remark}"),
                false => line.to_owned(),
            }));
        }
    }
    let in_string = read(&TEXT.replace("OpName %1 \"main\"", "OpName %1 \"a # b\" # c")).module;
    assert!(in_string.windows(6).any(|bytes| bytes == b"a # b\0"));
}

#[test]
fn what_may_stand_for_code_is_no_remark() {
    for operand in ["...", "<id>", "#{argument}", "/* first */ %5 -", "| x"] {
        let text = TEXT.replace("OpFunctionCall %3 %7", &format!("OpFunctionCall %3 %7 {operand}"));
        assert_blames(line_of(&text, "OpFunctionCall"), &text);
    }
    let text = TEXT.replace("%3 = OpTypeVoid", "// 200 lines left out\n%3 = OpTypeVoid");
    assert_blames(line_of(&text, "left out"), &text);
}

#[test]
fn the_version_is_the_chosen_one_else_the_stated_one_else_a_valid_one_else_the_newest() {
    let minor = |text: &str, valid: u8, options: Reading| {
        let is_valid = |module: &[u8]| Ok(Version::of(module) == Some(Version::new(1, valid)));
        Version::of(&read_last(text, &Reading { is_valid: &is_valid, ..options }).unwrap().module).unwrap().minor
    };
    let chosen = Reading { version: Some(Version::new(1, 3)), ..reading() };
    assert_eq!([minor(TEXT, 2, chosen), minor(headless(), 2, chosen)], [3, 3]);
    assert_eq!(minor(&TEXT.replace("Version: 1.0", "Version: 1.4"), 2, reading()), 4);
    assert_eq!([minor(headless(), 2, reading()), minor(headless(), 99, reading())], [2, 6]);

    let target = |name| Reading { target_env: Some(name), ..reading() };
    assert_eq!([minor(TEXT, 5, target("vulkan1.2")), minor(TEXT, 4, target("vulkan1.1spv1.4"))], [5, 4]);
    assert_eq!([minor(TEXT, 0, target("spv1.4")), minor(TEXT, 99, target("spv1.4"))], [0, 0]);
}
