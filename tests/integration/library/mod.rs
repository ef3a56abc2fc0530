//! The library's interface, and the search against ideal oracles.

mod first_release;
mod hard_searches;

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::common::shaders::{count, is_valid, lighting, load, words};
use proptest::sample::subsequence;
use proptest::test_runner::{Config, RngSeed};
use proptest::{prop_assert, prop_assert_eq, proptest};
use spirv::Op;
use spirv_shrink::{Cancel, Error, Event, Reducer, Stop};

fn has_division(module: &[u32]) -> bool {
    count(module, Op::FDiv) > 0
}

/// Every opcode in the blocks of a module, once each.
fn opcodes_in_code(module: &[u32]) -> Vec<Op> {
    let module = load(module);
    let code = module.functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.instructions);
    code.map(|instruction| instruction.class.opcode).collect::<BTreeSet<Op>>().into_iter().collect()
}

#[test]
fn the_search_ends_on_a_result_that_an_ideal_oracle_accepts_and_that_shrinks_no_further() {
    let input = words(&lighting(&[]));
    let config = Config { cases: 6, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() };
    proptest!(config, |(wanted in subsequence(opcodes_in_code(&input), 1..4))| {
        let is_interesting = |module: &[u32]| wanted.iter().all(|op| count(module, *op) > 0);
        let reduce = |module| Reducer::new().jobs(2).validator(is_valid).reduce(module, is_interesting).unwrap();
        let outcome = reduce(&input);
        prop_assert!(is_interesting(&outcome.module) && is_valid(&outcome.module));
        prop_assert!(outcome.module.len() <= 110, "{} words are left", outcome.module.len());
        prop_assert!(outcome.steps <= 100, "it took {} steps", outcome.steps);
        prop_assert_eq!(&reduce(&outcome.module).module, &outcome.module);
    });
}

#[test]
fn an_oracle_that_accepts_everything_is_reported_and_leaves_an_empty_shader() {
    let mut warnings = 0;
    let reducer = Reducer::new()
        .validator(is_valid)
        .on_event(|event| warnings += usize::from(matches!(event, Event::AcceptsEmptyShader)));
    let outcome = reducer.reduce(&words(&lighting(&["-g"])), |_| true).unwrap();
    assert_eq!((warnings, size_of_val(&outcome.module[..])), (1, 112));
}

#[test]
fn without_a_validator_every_candidate_is_still_valid() {
    let outcome = Reducer::new().reduce(&words(&lighting(&[])), |module| {
        assert!(is_valid(module));
        has_division(module)
    });
    assert_eq!(count(&outcome.unwrap().module, Op::Function), 2);
}

#[test]
fn events_and_result_are_the_same_for_any_number_of_jobs_and_any_step_limit() {
    let input = words(&lighting(&[]));
    for limit in [0, 1, 7, u64::MAX] {
        let run = |jobs| {
            let mut events = Vec::new();
            let reducer =
                Reducer::new().jobs(jobs).step_limit(limit).on_event(|event| events.push(format!("{event:?}")));
            let outcome = reducer.reduce(&input, has_division).unwrap();
            (outcome.module, outcome.stop, outcome.steps, events)
        };
        let serial = run(1);
        assert_eq!(serial, run(16));
        assert!(if limit == u64::MAX {
            serial.1 == Stop::Finished
        } else {
            (serial.1, serial.2) == (Stop::StepLimit, limit)
        });
    }
}

#[test]
fn cancelling_and_the_time_limit_give_the_best_so_far() {
    let input = words(&lighting(&[]));
    let (cancel, mut best) = (Cancel::new(), Vec::new());
    let reducer = Reducer::new().cancel_with(&cancel).on_event(|event| {
        if let Event::Improved { module, .. } = event {
            best = module.to_vec();
            cancel.cancel();
        }
    });
    let outcome = reducer.reduce(&input, has_division).unwrap();
    assert_eq!((outcome.stop, outcome.module), (Stop::Cancelled, best));

    let outcome = Reducer::new().time_limit(Duration::ZERO).reduce(&input, has_division).unwrap();
    assert_eq!((outcome.stop, outcome.module), (Stop::TimeLimit, input));
}

#[test]
fn errors_are_typed() {
    let input = words(&lighting(&[]));
    assert!(matches!(Reducer::new().reduce(&[1, 2, 3], |_| true), Err(Error::NotSpirv)));
    assert!(matches!(Reducer::new().reduce(&input, |_| false), Err(Error::NotInteresting)));
    assert!(
        matches!(Reducer::new().skip_pass("tidy").reduce(&input, |_| true), Err(Error::UnknownPass(name)) if name == "tidy")
    );
}

#[derive(Debug)]
enum HarnessError {
    Reducer(Error),
    DeviceLost { words: usize },
}

impl From<Error> for HarnessError {
    fn from(error: Error) -> Self {
        Self::Reducer(error)
    }
}

#[test]
fn an_error_of_the_oracle_ends_the_reduction_and_is_the_same_for_any_number_of_jobs() {
    let input = words(&lighting(&[]));
    let fail = |jobs| {
        let oracle = |module: &[u32]| match module.len() {
            words @ 50..300 => Err(HarnessError::DeviceLost { words }),
            _ => Ok(has_division(module)),
        };
        match Reducer::new().jobs(jobs).try_reduce(&input, oracle) {
            Err(HarnessError::DeviceLost { words }) => words,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(fail(1), fail(16));
    let refusal = Reducer::new().try_reduce(&input, |_| Ok(false));
    assert!(matches!(refusal, Err(HarnessError::Reducer(Error::NotInteresting))));
}

#[test]
fn a_skipped_pass_makes_no_move() {
    let outcome =
        Reducer::new().skip_pass("strip-debug").skip_pass("debug").reduce(&words(&lighting(&[])), has_division);
    assert!(count(&outcome.unwrap().module, Op::Name) > 0);
}

#[test]
#[should_panic(expected = "in the oracle")]
fn a_panic_in_the_oracle_reaches_the_caller() {
    let calls = AtomicUsize::new(0);
    let _ = Reducer::new().jobs(4).reduce(&words(&lighting(&[])), |module| {
        assert!(calls.fetch_add(1, Ordering::Relaxed) < 5, "in the oracle");
        has_division(module)
    });
}

#[test]
#[cfg_attr(windows, ignore = "needs cargo, which Wine lacks")]
fn the_in_process_example_shrinks_its_failure() {
    let mut example = Command::new(env!("CARGO"));
    example.args(["run", "--quiet", "--example", "in_process"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    let output = String::from_utf8(crate::common::succeed(&mut example)).unwrap();
    let size: usize = output.split("became ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(size < 500 && output.contains("OpFunctionEnd"), "{output}");
}
