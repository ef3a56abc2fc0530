use super::fixtures::*;

#[test]
fn margins_come_off_numbers() {
    for margin in MARGINS {
        assert_same(&each_line(&format!("the build failed:\n{}\nit took 3 s\n", hex_rows()), margin));
        assert_same(&each_line(include_str!("samples/dump-hexdump-C.txt"), margin));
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
    let dump = include_str!("samples/dump-xxd.txt");
    assert_blames(3, &break_row(dump, 3, |line| line.replacen("00 ", "0z ", 1)));
    assert_blames(3, &break_row(dump, 3, |_| String::new()).replace("\n\n", "\n"));
}

#[test]
fn dumps_of_the_usual_tools_are_read() {
    let dumps = samples("dump-");
    assert!(dumps.len() > 10);
    for dump in dumps {
        let text = String::from_utf8(dump).unwrap();
        assert_same(&text);
        assert_same(&format!("$ dump sum.spv\n{text}$ exit\n"));
    }
}
