//! Each way of wrapping a module gives its words back, and each way of breaking one names the line.

use std::fs;
use std::path::Path;

use super::{Input, parse};

const MODULE: &[u8] = include_bytes!("../../tests/inputs/source.spv");
/// It has a string of several lines that holds an opcode, quotes, a blank line and a code fence.
const TEXT: &str = include_str!("../../tests/inputs/source.spvasm");

fn read(text: &str) -> Input {
    parse(text.as_bytes(), &|_| true).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

#[track_caller]
fn assert_same(text: &str) {
    assert!(read(text).module == MODULE, "another module was read from:\n{text}");
}

#[track_caller]
fn assert_blames(line: usize, text: &str) {
    let error = parse(text.as_bytes(), &|_| true).expect_err(text).to_string();
    assert!(error.starts_with(&format!("line {line}: ")), "not line {line}: {error}\n{text}");
}

fn each_line(text: &str, wrap: impl Fn(usize, &str) -> String) -> String {
    text.lines().zip(1..).map(|(line, number)| wrap(number, line) + "\n").collect()
}

fn headless() -> &'static str {
    TEXT[TEXT.find("OpCapability").unwrap()..].trim_end()
}

fn line_of(text: &str, part: &str) -> usize {
    text.lines().position(|line| line.contains(part)).unwrap() + 1
}

fn words() -> impl Iterator<Item = u32> {
    MODULE.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap()))
}

fn hex_rows() -> String {
    let words: Vec<String> = words().map(|word| format!("{word:#010x},")).collect();
    words.chunks(6).map(|row| row.join(" ") + "\n").collect()
}

const MARGINS: &[fn(usize, &str) -> String] = &[
    |_, line| line.to_owned(),
    |_, line| format!("    {line}"),
    |_, line| format!("> > {line}").trim_end().to_owned(),
    |_, line| format!("+{line}"),
    |_, line| format!("// {line}"),
    |_, line| format!("# {line}"),
    |_, line| format!("{line}\r"),
    |n, line| format!("{n:6}\t{line}"),
    |n, line| format!("{n:>3} | {line}"),
    |n, line| format!("shader.spvasm:{n}:{line}"),
    |n, line| format!("[{:8.3}] [{}] {line}", n as f64 * 7.7, ["INFO", "DEBUG"][n % 2]),
    |n, line| format!("03-04 05:06:{n:02}.120  4711  {:x} I vulkan  : {line}", 0x7f00 + n * 3),
    |n, line| format!("\x1b[2m{n}ms\x1b[0m app: {line}\r"),
];

#[test]
fn margins_come_off_assembly_and_its_strings() {
    for margin in MARGINS {
        assert_same(&each_line(&format!("the build failed:\n{TEXT}\nit took 3 s\n"), margin));
    }
}

#[test]
fn margins_come_off_numbers() {
    for margin in MARGINS {
        assert_same(&each_line(&format!("the build failed:\n{}\nit took 3 s\n", hex_rows()), margin));
        assert_same(&each_line(include_str!("../../tests/inputs/dump-hexdump-C.txt"), margin));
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
fn the_last_of_several_modules_is_taken_and_that_is_said() {
    let other = TEXT.replace("LocalSize 1", "LocalSize 2");
    let broken = TEXT.replace("OpLabel", "OpLabl");
    for text in [
        format!("{other}{TEXT}"),
        format!("{broken}then\n{}", headless()),
        other + &hex_rows(),
        hex_rows().repeat(2),
        format!("{:?}", [MODULE, MODULE]),
    ] {
        assert_same(&text);
        assert!(read(&text).notes[0].contains("2 modules; taking the last"), "{text}");
    }
    let binaries = parse(&[include_bytes!("../../tests/inputs/zero-padded.spv"), MODULE].concat(), &|_| true).unwrap();
    assert_eq!(binaries.module, MODULE);
    assert!(binaries.notes[0].contains("2 modules"));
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
fn the_version_is_the_stated_one_else_a_valid_one_else_the_newest() {
    let minor = |text: &str, valid: u8| parse(text.as_bytes(), &|module| module[5] == valid).unwrap().module[5];
    assert_eq!(minor(&TEXT.replace("Version: 1.0", "Version: 1.4"), 2), 4);
    assert_eq!(minor(headless(), 2), 2);
    assert_eq!(minor(headless(), 99), 6);
}

#[test]
fn dumps_of_the_usual_tools_are_read() {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs")).unwrap();
    let dumps: Vec<_> =
        folder.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with("dump-")).collect();
    assert!(dumps.len() > 10);
    for dump in dumps {
        let text = fs::read_to_string(dump.path()).unwrap();
        assert_same(&text);
        assert_same(&format!("$ dump sum.spv\n{text}$ exit\n"));
    }
}

#[test]
fn numbers_are_read_in_any_spelling() {
    let all_words: Vec<u32> = words().collect();
    assert_same(&format!("let code = {all_words:?};"));
    assert_same(&format!("{all_words:#010X?}"));
    assert_same(&format!("code: {MODULE:#?}"));
    assert_same(&format!("{MODULE:x?}"));
    assert_same(&words().map(|word| format!("{:#06x}_{:04x}, ", word >> 16, word & 0xffff)).collect::<String>());
    assert_same(&MODULE.iter().map(|byte| format!("(byte) {byte:#04x}, ")).collect::<String>());
    let pairs = |row: &[u8]| row.iter().map(|byte| format!("{byte:02x}")).collect::<String>() + "\n";
    assert_same(&(MODULE.chunks(30).map(pairs).collect::<String>() + "1968\n"));
    assert_same(&words().map(|word| format!("{word:#x}u, /* word */ ")).collect::<String>());
    assert_same(&words().zip(0..).map(|(word, index)| format!("pCode[{index}]: {word:#x}\n")).collect::<String>());
    assert_same(&format!("code = b\"{}\"", MODULE.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>()));
    assert_same(&MODULE.iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join("-"));
    assert_same(&MODULE.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
}

#[test]
fn a_broken_row_of_numbers_is_named() {
    let break_row = |text: &str, row: usize, how: fn(&str) -> String| {
        each_line(text, |n, line| if n == row { how(line) } else { line.to_owned() })
    };
    for row in [2, 5, hex_rows().lines().count()] {
        assert_blames(row, &break_row(&hex_rows(), row, |line| line.replacen("0x", "0xg", 1)));
        assert_blames(row, &break_row(&hex_rows(), row, |line| format!("...\n{line}")));
    }
    assert_blames(2, &format!("title\n{}f\n", MODULE.iter().map(|byte| format!("{byte:02x}")).collect::<String>()));
    let dump = include_str!("../../tests/inputs/dump-xxd.txt");
    assert_blames(3, &break_row(dump, 3, |line| line.replacen("00 ", "0z ", 1)));
    assert_blames(3, &break_row(dump, 3, |_| String::new()).replace("\n\n", "\n"));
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
