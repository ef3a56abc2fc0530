//! A binary with CR LF for LF.

use std::path::Path;

use bstr::ByteSlice;

use crate::input::search::{self, Notation};
use crate::module::words::{LeadWord, to_bytes, to_words};
use crate::tests::compile;

/// The module that is read, or why none is.
fn read(content: &[u8]) -> Result<Vec<u8>, String> {
    match search::modules(content, Path::new("in.spv"))?.remove(0).notation {
        Notation::Bytes(module) => Ok(module.bytes),
        Notation::Unreadable(why) => Err(why),
        Notation::Assembly(_) => panic!("it is a binary"),
    }
}

/// A header, an `OpSourceContinued` with a line end of Windows, an `OpTypeVoid` with this id, and one more type.
fn with_source(id: u32) -> Vec<u8> {
    let lead = |opcode, word_count| LeadWord { opcode, word_count }.to_word();
    let text = to_words(b"a\r\nbcde\0");
    to_bytes([spirv::MAGIC_NUMBER, 0x1_0000, 0, 99, 0, lead(2, 3)].into_iter().chain(text).chain([
        lead(19, 2),
        id,
        lead(20, 2),
        11,
    ]))
}

#[test]
fn it_is_mended_where_that_is_sure() {
    let shader = compile("comp", "layout(binding = 0) buffer B { int v[]; }; void main() { v[0] = v[10] * 3; }");
    for module in [shader, with_source(10), with_source(9)] {
        assert_eq!(read(&module.replace("\n", "\r\n")).unwrap(), module);
    }
}

#[test]
fn it_is_refused_by_name_if_it_is_also_cut_short_or_a_line_end_was_spared() {
    let shader = compile("comp", "layout(binding = 0) buffer B { int v[]; }; void main() { v[0] = v[10] * 3; }");
    let converted = shader.replace("\n", "\r\n");
    let spared = with_source(10).replace("\r\n", "\n").replace("\n", "\r\n");
    for damaged in [&converted[..converted.len() - 9], &spared] {
        assert!(read(damaged).unwrap_err().contains("CR LF"));
    }
}

#[test]
fn line_ends_in_the_source_text_of_a_whole_or_cut_module_are_left_alone() {
    let module = with_source(9);
    for content in [&module[..], &module[..module.len() - 2]] {
        assert_eq!(read(content).unwrap(), content);
    }
}
