//! Whatever safe edits or units are chosen, a valid module stays valid.

use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use rustc_hash::FxHashSet;

use super::helpers::*;
use crate::analysis::Analysis;
use crate::edit::{Edit, Risk, Rules, Tidying, has_plain_error};
use crate::tests::seeded;

static VALID: LazyLock<Vec<&CorpusModule>> =
    LazyLock::new(|| CORPUS.iter().filter(|each| complaint(&each.bytes).is_none()).collect());

/// As often a real module as one of the many small ones.
fn any_valid_module() -> impl Strategy<Value = usize> {
    let real =
        VALID.iter().take_while(|each| each.path.extension().is_some_and(|extension| extension == "spv")).count();
    prop_oneof![0..real, real..VALID.len()]
}

/// Few or many, since both have faults of their own.
fn any_choice() -> impl Strategy<Value = Vec<Index>> {
    prop_oneof![vec(any::<Index>(), 0..4), vec(any::<Index>(), 0..30), vec(any::<Index>(), 0..300)]
}

fn safe_edits(module: &Analysis) -> Vec<Edit> {
    // Renumbering conflicts with every other edit, so nothing could be combined with it.
    all_edits(module).into_iter().filter(|edit| edit.kind.risk == Risk::Safe && edit.kind.name != "renumber").collect()
}

#[test]
fn no_edits_give_the_same_bytes() {
    for CorpusModule { path, bytes } in CORPUS.iter() {
        let unchanged = applied(&analyse(bytes), &Rules::default(), &[], Tidying::Thorough);
        assert!(unchanged.to_bytes() == *bytes, "{}", path.display());
    }
}

#[test]
fn a_module_with_a_plain_error_is_one_that_the_validator_refuses() {
    let mut found = FxHashSet::default();
    for CorpusModule { path, bytes } in VALID.iter() {
        let module = analyse(bytes);
        assert!(!has_plain_error(&module.module), "{}", path.display());
        for edit in all_edits(&module).into_iter().filter(|_| bytes.len() < 1000) {
            let result = applied(&module, &Rules::default(), &[edit], Tidying::Thorough);
            let opcodes: Vec<_> = result.instructions.iter().map(|each| each.op).collect();
            if has_plain_error(&result) && found.insert(opcodes) {
                assert!(complaint(&result.to_bytes()).is_some(), "{} in {}", edit.kind.name, path.display());
            }
        }
    }
    assert!(found.len() > 100, "{}", found.len());
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_subset_of_safe_edits_repairs_to_a_valid_module(
        number in any_valid_module(),
        picked in any_choice(),
        tidying in any_tidying(),
    ) {
        let module = analyse(&VALID[number].bytes);
        let edits = chosen(&safe_edits(&module), &picked);
        let result = applied(&module, &Rules::default(), &edits, tidying);
        let names: Vec<_> = edits.iter().map(|edit| format!("{} at {:?}", edit.kind.name, edit.site.at)).collect();
        prop_assert_eq!(complaint(&result.to_bytes()), None, "{} after {:?}", VALID[number].path.display(), names);
    }

    #[test]
    fn any_set_of_units_cuts_to_a_valid_module(number in any_valid_module(), kept in any_choice(), style in any_style()) {
        let result = cut_to(&analyse(&VALID[number].bytes), &Rules::default(), &kept, style);
        prop_assert_eq!(complaint(&result.to_bytes()), None, "{}", VALID[number].path.display());
    }
}
