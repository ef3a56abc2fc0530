//! Modules inside binaries and inside encoded strings.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};

use super::fixtures::*;
use crate::input::{ByteOrder, NoModule};
use crate::module::words::{HEADER_BYTES, to_bytes};

fn spelt(bytes: &[u8], spell: impl Fn(u8) -> String) -> String {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"\"'\\".contains(&byte);
    bytes.iter().map(|&byte| if is_plain(byte) { char::from(byte).to_string() } else { spell(byte) }).collect()
}

fn wrapped(text: &str, width: usize) -> String {
    text.as_bytes().chunks(width).map(|row| String::from_utf8_lossy(row) + "\n").collect()
}

#[test]
fn binaries_in_a_row_come_apart_at_their_padding() {
    let row = [MODULE, &[0; 13], &ByteOrder::Big.apply(MODULE), MODULE].concat();
    assert_eq!(read_all(&row), [MODULE; 3]);
    let file = open(&row).unwrap();
    assert_eq!(file.place(1), format!("from byte {}", MODULE.len() + 13));
    assert_eq!(file.module(1, &reading()).unwrap().order, ByteOrder::Big);
    assert!(file.module(0, &reading()).unwrap().notes[0].contains("13 bytes of zero padding"));
}

#[test]
fn a_binary_keeps_the_damage_after_its_last_function() {
    let damaged = [MODULE, b"\x05\0\0\0junk"].concat();
    assert_eq!(read_all(&damaged), [damaged]);
}

#[test]
fn a_module_in_a_container_ends_where_its_words_stop_making_sense() {
    let capability = to_bytes([0x0002_0011, 1]);
    for after in [&b""[..], b"\0\0\0\0", b"\xff\xff\xff\xff\xff", b"name of the next entry", &capability] {
        for order in [ByteOrder::Little, ByteOrder::Big] {
            let module = order.apply(MODULE);
            let container = [b"\x7fELF\x02", &*module, after, &*module, after].concat();
            assert_eq!(read_all(&container), [MODULE; 2]);
            assert_eq!(open(&container).unwrap().place(0), "from byte 5");
        }
    }
}

#[test]
fn an_unknown_opcode_does_not_end_a_module_in_a_container() {
    let (start, rest) = MODULE.split_at(HEADER_BYTES + 8);
    let newer = [start, &to_bytes([0x0002_7abc, 7]), rest].concat();
    assert_eq!(read_all([b"head", &*newer, b"tail"].concat()), [newer]);
}

#[test]
fn a_header_alone_in_a_container_is_no_module() {
    let error = open([b"\x7fELF", &MODULE[..HEADER_BYTES], &[0; 64]].concat()).err().unwrap();
    assert!(error.is::<NoModule>() && error.to_string().contains("no plain SPIR-V module"), "{error}");
}

#[test]
fn escaped_strings_are_read_in_each_language() {
    for bytes in [MODULE, &ByteOrder::Big.apply(MODULE)] {
        let hex = |byte| format!("\\x{byte:02x}");
        assert_same(&format!("it's here: CODE = b'{}' # done\n", bytes.escape_ascii()));
        assert_same(&format!("@code = constant c\"{}\", align 4", spelt(bytes, |byte| format!("\\{byte:02X}"))));
        assert_same(&format!("code: \"{}\"", spelt(bytes, |byte| format!("\\{byte:03o}"))));
        assert_same(&format!("b\"{}\"", spelt(bytes, |byte| if byte == 0 { "\\0".to_owned() } else { hex(byte) })));
        assert_same(&format!("code={}, size=4\n", spelt(bytes, hex)));
        let rows: Vec<String> = bytes.chunks(20).map(|row| format!("b'{}'", row.escape_ascii())).collect();
        assert_same(&format!("code = ({})\n", rows.join("\r\n        ")));
    }
    assert_eq!(read_all(format!("[b'{0}', b'head{0}tail']", MODULE.escape_ascii())), [MODULE; 2]);
    assert!(open(r"if code[:4] == b'\x03\x02#\x07':").err().unwrap().is::<NoModule>());
}

#[test]
fn base64_is_read_wherever_it_stands() {
    let digits = STANDARD.encode(MODULE);
    assert_same(&digits);
    assert_same(&format!("a = 1\nbytecode = PackedByteArray(\"{digits}\")\nb = 2\n"));
    assert_same(&format!("https://host/#code={}&x=1", URL_SAFE_NO_PAD.encode(MODULE)));
    assert_same(&serde_json::to_string(&wrapped(&digits, 76)).unwrap().replace('/', "\\/"));
    assert_same(&STANDARD.encode(ByteOrder::Big.apply(MODULE)));
    for margin in MARGINS.iter().filter(|margin| !margin(1, "x").starts_with('+')) {
        assert_same(&each_line(&format!("the module\n{}that is all\n", wrapped(&digits, 64)), margin));
    }
    for head in ["a", "ab", "abc"] {
        assert_same(&STANDARD.encode([head.as_bytes(), MODULE, b"tail"].concat()));
    }
    assert_eq!(read_all(format!("[\"{digits}\", \"{digits}\",\n\"{digits}\"]")), [MODULE; 3]);
    assert_eq!(read_all(format!("{0}\n[{0}, 1]", URL_SAFE_NO_PAD.encode(MODULE))), [MODULE; 2]);
}

#[test]
fn base64_with_a_broken_row_is_refused_with_its_line() {
    let rows = wrapped(&STANDARD.encode(MODULE), 64);
    let broken = each_line(&rows, |number, row| if number == 4 { "[...]".to_owned() } else { row.to_owned() });
    assert_blames(2, &format!("title\n{broken}"));
}

#[test]
fn beside_assembly_an_encoded_string_is_no_further_module() {
    assert_eq!(open(format!("{TEXT}\nas a binary: {}\n", STANDARD.encode(MODULE))).unwrap().count(), 1);
}

#[test]
fn other_notations_are_refused_with_the_step_that_works() {
    for (content, step) in [
        (&b"119734787 65536 458752 11 0 \n2 Capability Addresses \n3 MemoryModel 2 2 \n"[..], "llvm-spirv -to-binary"),
        (b"\x81FOSSILIZEDB\0\0\0\x06", "fossilize-disasm"),
        (b"SPIR-V 1.0 module, <id> bound of 30\n\nvoid main() {\n}\n", "RenderDoc"),
        (b"spirv.module Logical GLSL450 {\n}\n", "mlir-translate"),
    ] {
        let error = open(content).err().unwrap();
        assert!(error.is::<NoModule>() && error.to_string().contains(step), "{error}");
    }
}
