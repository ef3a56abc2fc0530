use std::collections::BTreeMap;

use super::{Assembler, ListingStyle, listing};
use crate::cancel::{Cancel, Cancelled};
use crate::module::Version;

fn module_of(text: &str) -> Vec<u8> {
    Assembler::default().assemble(text, Version::new(1, 2), &Cancel::new()).unwrap().unwrap()
}

/// Assembles `text`, and checks that its listing gives the same module, header included.
fn round_trip_in(style: &ListingStyle, text: &str) -> String {
    let module = module_of(text);
    let listing = listing(&module, style, &Cancel::new()).unwrap();
    assert_eq!(module_of(&listing), module, "{listing}");
    listing
}

fn round_trip(text: &str) -> String {
    round_trip_in(&ListingStyle::default(), text)
}

const LOOP: &str = r#"OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Fragment %a "x %1" %b
    %c = OpTypeVoid %d = OpTypeFunction %c %e = OpTypeFloat 32 %f = OpTypePointer Output %e %b = OpVariable %f Output
    %g = OpConstant %e -1.5 %h = OpTypeBool %i = OpUndef %h
    %a = OpFunction %c None %d %j = OpLabel OpBranch %k
    %k = OpLabel OpLoopMerge %l %m None OpBranchConditional %i %n %l
    %n = OpLabel OpSelectionMerge %o None OpBranchConditional %i %p %o
    %p = OpLabel %q = OpFNegate %e %g OpStore %b %q OpBranch %o
    %o = OpLabel OpBranch %m %m = OpLabel OpBranch %k %l = OpLabel OpReturn OpFunctionEnd"#;

#[test]
fn ids_are_named_by_their_role() {
    let listing = round_trip(LOOP);
    for line in [
        r#"OpEntryPoint Fragment %main "x %1" %out"#,
        "%out = OpVariable %ptr_out_float Output",
        "%entry = OpLabel",
        "%loop = OpLabel\n               OpLoopMerge %merge %continue None",
        "OpBranchConditional %bool_undef %body %merge",
        "OpBranchConditional %bool_undef %then %merge_2",
        "%17 = OpFNegate %float %float_n1_5",
    ] {
        assert!(listing.contains(line), "{line} is not in:\n{listing}");
    }
}

#[test]
fn an_id_whose_name_would_renumber_it_stays_a_number() {
    let listing = round_trip("%3 = OpTypeVoid %1 = OpTypeBool %2 = OpTypeFloat 32 %9 = OpTypeInt 32 1");
    for line in ["%3 = OpTypeVoid", "%bool = ", "%float = ", "%9 = OpTypeInt"] {
        assert!(listing.contains(line), "{line} is not in:\n{listing}");
    }
}

#[test]
fn the_modules_own_names_are_used_and_kept_apart() {
    let names = r#"OpName %1 "a b" OpName %2 "a_b" OpName %3 "a_b_2" OpName %4 "7""#;
    let listing = round_trip(&format!("{names} %1 = OpTypeVoid %2 = OpTypeBool %3 = OpTypeSampler %4 = OpTypeEvent"));
    for line in ["%a_b = OpTypeVoid", "%a_b_2 = OpTypeBool", "%a_b_2_2 = OpTypeSampler", "%event = "] {
        assert!(listing.contains(line), "{line} is not in:\n{listing}");
    }
}

#[test]
fn an_anonymous_listing_has_only_numbers() {
    let listing = round_trip_in(&ListingStyle { anonymous: true, ..ListingStyle::default() }, LOOP);
    assert!(listing.split('%').skip(1).all(|id| id.starts_with(|first: char| first.is_ascii_digit())), "{listing}");
}

#[test]
fn a_comment_follows_its_instruction_and_adds_no_word() {
    let comments = BTreeMap::from([(0, "\"one\nOpNop\\".to_owned()), (2, "two".to_owned())]);
    let style = ListingStyle { anonymous: false, comments: &comments };
    let listing = round_trip_in(&style, "%1 = OpString \"a\nb\" %2 = OpTypeVoid !0x00017abc");
    let line_with = |part: &str| listing.lines().find(|line| line.contains(part)).unwrap();
    assert!(line_with("; \"one OpNop").starts_with("b\""), "{listing}");
    assert!(line_with("!0x00017abc").ends_with("; two") && !line_with("OpTypeVoid").contains(';'), "{listing}");
}

#[test]
fn nan_payloads_and_escapes_come_back() {
    let listing = round_trip(
        "%1 = OpString \"a\\\\b \\\"c\\\"\r\n;ü\" %2 = OpTypeFloat 32 %3 = OpTypeFloat 16 %4 = OpTypeFloat 64
         %5 = OpConstant %2 !0x7f800001 %6 = OpConstant %2 !0xffc12345 %7 = OpConstant %3 !0x7c01
         %8 = OpConstant %4 !1 !0x7ff00000 %9 = OpConstant %2 !0x80000001",
    );
    assert!(listing.contains("OpString \"a"));
}

#[test]
fn only_what_has_no_text_is_written_as_words() {
    let unknown_opcode = "!0x00037abc %1 !0xdeadbeef";
    let bytes_after_a_string = "!0x00030005 %1 !0x61610061";
    let no_utf8 = "!0x00030005 %1 !0x0000fffe";
    let style = ListingStyle { anonymous: true, ..ListingStyle::default() };
    for odd in [unknown_opcode, bytes_after_a_string, no_utf8] {
        let text = format!("OpCapability Shader {odd} %1 = OpTypeVoid");
        let listing = round_trip_in(&style, &text);
        assert!(listing.contains(odd) && listing.contains("OpCapability") && listing.contains("OpTypeVoid"));
        assert!(round_trip(&text).contains("OpTypeVoid"));
    }
}

#[test]
fn a_wrong_word_count_comes_back_and_half_a_word_is_an_error() {
    round_trip("OpCapability Shader !0 !0 %1 = OpTypeVoid !0x00090005 %1");
    let module = module_of("OpCapability Shader");
    let error = listing(&module[..module.len() - 1], &ListingStyle::default(), &Cancel::new()).unwrap_err();
    assert!(error.to_string().contains("write it as a binary"));
}

#[test]
fn a_cancelled_listing_is_the_error_of_cancellation() {
    let cancel = Cancel::new();
    cancel.cancel();
    assert!(listing(&module_of(LOOP), &ListingStyle::default(), &cancel).unwrap_err().is::<Cancelled>());
}
