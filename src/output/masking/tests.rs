use std::path::Path;

use bstr::ByteSlice;

use super::*;

fn secrets() -> Secrets {
    let mut secrets = SecretsBuilder::default();
    for text in ["heatLevel", "loop", "Sample", "größe.x", "float a = b / c;\n  // Секрет\n"] {
        secrets.add_text(text);
    }
    secrets.add_file(Path::new("shaders/Deep_Water.frag.spv"));
    secrets.finish(Path::new("/studio/Zeus"))
}

#[test]
fn output_loses_names_lines_and_folders() {
    for (printed, shown) in [
        ("at %my_heatLevel2 and %gr____e_x", "at %my____2 and %___"),
        ("3: float a = b / c; // Секрет", "3: ___ ___"),
        ("in /studio/Zeus, at build/Apollo/cache.bin:3", "in ___/___, at ___/cache.bin:3"),
        (r"(Apollo/out) C:\art\Apollo\a.frag", "(___/out) C:___/a.frag"),
        ("/srv/Big Apollo/a.frag: bad", "___/a.frag: bad"),
        (r"C:\Big Apollo\a.frag, Apollo\lake.frag", "C:___/a.frag, ___/lake.frag"),
        ("a colo\x1b[1mured heat\x1b[mLevel", "a coloured ___"),
        (r"and/or 1000/2000 I/O a\n", r"and/or 1000/2000 I/O a\n"),
    ] {
        assert_eq!(secrets().hide_in_output(printed), shown);
    }
}

#[test]
fn a_command_loses_names_and_keeps_its_options() {
    for (word, shown) in [
        ("-DheatLevel=1", "-D___=1"),
        ("-DUSE_loop", "-DUSE____"),
        ("--keep-heatLevels", "--keep-___s"),
        ("--entry=loop", "--entry=___"),
        ("Deep_Water.json", "___.json"),
        ("-I/studio/Zeus/include", "-I___/include"),
        ("-I/srv/Big Apollo", "-I___/___"),
        ("-IApollo", "-I___"),
        ("--cache=/srv/Big Apollo/a.bin", "--cache=___/a.bin"),
        (
            "tool {} -o Apollo/a.bin 2>/dev/null | sed s/OpIAdd/OpISub/",
            "tool {} -o ___/a.bin 2>/dev/null | sed s/OpIAdd/OpISub/",
        ),
        ("/usr/bin/env", "/usr/bin/env"),
        ("{out}", "{out}"),
        ("--loop-peeling", "--loop-peeling"),
        ("grep OpImageSampleImplicitLod", "grep OpImageSampleImplicitLod"),
    ] {
        assert_eq!(secrets().hide_in_word(word.as_bytes()), shown.as_bytes(), "{word}");
    }
}

#[test]
fn a_script_loses_names_and_absolute_paths_and_keeps_its_code() {
    let code = "#!/usr/bin/env sh\n. \"$dir\"/kit/common.sh\nsed '/Op/d' kit/data >/dev/null\ntool --loop-peeling\n";
    assert_eq!(secrets().hide_in_file(code.as_bytes()), code.as_bytes());
    assert!(secrets().private_text_in(code.as_bytes()).is_empty());
    for (line, shown) in [
        ("grep heatLevel \"$1\"", "grep ___ \"$1\""),
        ("# From work/Apollo/Deep_Water.frag", "# ___"),
        ("curl https://git.acme.com/a -u bob@acme.com", "curl ___ -u ___"),
        ("export UPLOAD_TOKEN='abc123def'", "export UPLOAD_TOKEN='___'"),
        ("tool -I/srv/Apollo/shaders \"/srv/Big Apollo/a.bin\"", "tool -I___/shaders \"___/a.bin\""),
    ] {
        assert_eq!(secrets().hide_in_file(line.as_bytes()).to_str_lossy(), shown);
        assert!(!secrets().private_text_in(line.as_bytes()).is_empty(), "{line}");
    }
}

#[test]
fn a_name_is_found_in_a_binary_and_in_utf_16() {
    let wide: Vec<u8> = "\u{FEFF}echo loop".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Vec::from_iter(secrets().names_in(&wide)), ["loop"]);
    assert_eq!(Vec::from_iter(secrets().names_in(b"\0loop\0heatLevel")), ["heatLevel"]);
}

#[test]
fn a_pattern_still_finds_its_text() {
    assert_eq!(secrets().hide_in_pattern(r"(in /srv/Apollo/a\.bin|heatLevel)\s1/2"), r"(in .*a\.bin|.*)\s1/2");
}

#[test]
fn a_script_loses_the_text_of_its_comments() {
    let code = "#include <a.h>\nrem = $# ${#a}\necho 'a # b' \"c # d\"\n#\n";
    assert_eq!(secrets().hide_in_file(code.as_bytes()).to_str_lossy(), code);
    let comments = "# == Apollo ==\r\n  //Apollo\n#TODO Apollo\n@REM Apollo\necho 'a' # Bob's\n";
    assert_eq!(
        secrets().hide_in_file(comments.as_bytes()).to_str_lossy(),
        "# ___\r\n  //___\n#___\n@REM ___\necho 'a' # ___\n"
    );
}

#[test]
fn a_function_is_hidden_without_its_parameters_and_a_file_without_its_folders() {
    let module = |texts: &[&str]| {
        let mut builder = rspirv::dr::Builder::new();
        for text in texts {
            builder.string(*text);
        }
        crate::module::words::to_bytes(rspirv::binary::Assemble::assemble(&builder.module())).into()
    };
    let mut secrets = SecretsBuilder::default();
    secrets.add_modules(&[module(&["blend_step(vf4;", "@PSLava(", r"C:\art\lake.frag"])], &[module(&["PSLava"])]);
    let shown = secrets.finish(Path::new("/studio")).hide_in_output("blend_step of PSLava in lake.frag:3");
    assert_eq!(shown, "___ of PSLava in ___:3");
}
