//! Whatever safe edits or units are chosen, a valid module stays valid.

use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use rustc_hash::FxHashSet;
use spirv::Op;

use super::helpers::*;
use crate::analysis::Analysis;
use crate::cancel::Cancel;
use crate::data::DataOptions;
use crate::edit::{Draft, Edit, Restrictions, Risk, Rules, Tidying, has_plain_error};
use crate::evaluate::trace;
use crate::module::InstructionIndex;
use crate::passes::cut::{CutStyle, Units, place_of};
use crate::tests::{compile, seeded};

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
fn the_step_of_a_counted_loop_brings_the_loop_and_its_test_does_not() {
    let text = std::fs::read_to_string(project_path("tests/moves/counters/run-a-loop-once.spvasm")).unwrap();
    let (module, rules) = (analyse(&assemble(&text)), Rules::default());
    let units = Units::new(&module, &rules);
    let kept_with = |op: Op| -> Vec<Op> {
        let chosen = units.order.iter().copied().filter(|unit| module[place_of(*unit)].op == op);
        let stays = units.closure(&module, &rules, chosen, CutStyle::Plain);
        units.order.iter().map(|unit| place_of(*unit)).filter(|at| stays[*at]).map(|at| module[at].op).collect()
    };
    assert_eq!(kept_with(Op::ISub), [Op::EntryPoint, Op::LoopMerge, Op::Phi, Op::SGreaterThan, Op::ISub]);
    assert_eq!(kept_with(Op::SGreaterThan), [Op::EntryPoint, Op::SGreaterThan]);
}

#[test]
fn a_cut_that_has_to_be_defined_keeps_first_stores_and_what_ends_its_loops() {
    let source = "layout(binding = 0) buffer B { int v; };
        void main() { int a = v; for (int i = 0; i < 3; i++) v = a / 7; }";
    let module = analyse(&compile("comp", source));
    let (division, _) = module.instructions().find(|(_, each)| each.op == Op::SDiv).unwrap();
    let is_defined = |no_undefined: bool| {
        let rules = Rules::new(&module, Restrictions { no_undefined, ..Restrictions::default() }).unwrap();
        let units = Units::new(&module, &rules);
        // All before the division but the stores. The loop's step comes after it.
        let is_chosen = |at: InstructionIndex| at <= division && module[at].op != Op::Store;
        let chosen = units.order.iter().copied().filter(|unit| is_chosen(place_of(*unit)));
        let mut draft = Draft::new(&module, &rules);
        units.cut(&mut draft, units.closure(&module, &rules, chosen, CutStyle::Plain), CutStyle::Plain);
        draft.commit();
        trace(&draft.finish(Tidying::Thorough), &DataOptions::default(), &Cancel::new()).is_ok()
    };
    assert!(is_defined(true));
    assert!(!is_defined(false));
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
