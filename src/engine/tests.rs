//! The engine against oracles in this process.

use std::sync::Mutex;

use spirv::Op;

use super::tree::{STATES_PER_WORKER, State, Task, Tree};
use super::*;
use crate::edit::{Edit, Make, Move, Risk};
use crate::oracle::{Oracle, Validity};
use crate::passes::{Pass, Stage};

const SHADER: &[u8] = include_bytes!("../../bench/unroll-duplicate-decoration/input.spv");

/// Wants an `OpIAdd`, and finds every module valid that has an `OpTypeVoid`.
#[derive(Default)]
struct WantsSum {
    tested: Mutex<Vec<Vec<u8>>>,
}

fn has(module: &[u8], op: Op) -> bool {
    Module::parse(module).unwrap().instructions.iter().any(|instruction| instruction.op == op)
}

impl Oracle for WantsSum {
    type Error = Error;

    fn validate(&self, module: &[u8], _: &Cancel) -> Result<Option<Validity>, Error> {
        Ok(Some(if has(module, Op::TypeVoid) { Validity::Valid } else { Validity::Invalid("no void".into()) }))
    }

    fn test(&self, module: &[u8], _: &Cancel) -> Result<Option<bool>, Error> {
        self.tested.lock().unwrap().push(module.to_vec());
        Ok(Some(has(module, Op::IAdd)))
    }
}

/// The passes, and a bold one more.
fn with_pass(propose: fn(&Analysis) -> Vec<Edit>) -> Settings {
    let extra = Pass { name: "extra", stage: Stage::Bold, propose, summary: "" };
    Settings { passes: [PASSES, &[extra]].concat().leak(), ..Settings::default() }
}

/// The result, and the panics that were reported.
fn reduce(settings: &Settings, oracle: &WantsSum) -> Result<(Vec<u8>, Vec<String>), Error> {
    let mut panics = Vec::new();
    let reduced = run(SHADER, settings, oracle, &Cancel::new(), &mut |progress| {
        if let Progress::PassPanicked { pass, message } = progress {
            panics.push(format!("{pass}: {message}"));
        }
        Ok(())
    })?;
    Ok((reduced.module, panics))
}

#[test]
fn a_pass_that_panics_is_reported_once_and_skipped() {
    static BREAKS: Move = Move::new("breaks", 0.99, Risk::Safe, |_, _| panic!("in the edit"));
    let (undisturbed, _) = reduce(&Settings::default(), &WantsSum::default()).unwrap();
    let broken = [with_pass(|_| panic!("in the proposal")), with_pass(|_| vec![BREAKS.everywhere()])];
    for (settings, message) in broken.iter().zip(["extra: in the proposal", "extra: in the edit"]) {
        assert_eq!(reduce(settings, &WantsSum::default()).unwrap(), (undisturbed.clone(), vec![message.to_owned()]));
    }
}

#[test]
fn only_a_move_that_should_be_safe_fails_on_a_validation_error() {
    const DROP_VOID: Make = |draft, _| {
        draft.delete(draft.base.globals_of(Op::TypeVoid).next()?.0);
        Some(())
    };
    static SAFE: Move = Move::new("drops void", 0.9, Risk::Safe, DROP_VOID);
    static ASKS: Move = Move::new("drops void", 0.9, Risk::Asks, DROP_VOID);
    let strict = |settings| Settings {
        validation: Validation::Gate { input_is_valid: true },
        fail_on_validation_error: true,
        step_limit: Some(2),
        ..settings
    };
    let error = reduce(&strict(with_pass(|_| vec![SAFE.everywhere()])), &WantsSum::default()).unwrap_err();
    assert!(matches!(error, Error::InvalidCandidate { pass: "extra", .. }), "{error}");
    assert!(reduce(&strict(with_pass(|_| vec![ASKS.everywhere()])), &WantsSum::default()).is_ok());
}

#[test]
fn no_candidate_is_tested_twice() {
    let oracle = WantsSum::default();
    reduce(&Settings::default(), &oracle).unwrap();
    let tested = oracle.tested.into_inner().unwrap();
    assert_eq!(FxHashSet::from_iter(&tested).len(), tested.len());
}

/// Near the end, many futures ask about the same few candidates, so they never fill the workers.
#[test]
fn looking_ahead_comes_to_rest_while_no_verdict_arrives() {
    const WIDTH: usize = 16;
    let gate: machine::Gate = &|_| Ok(Validity::Valid);
    let mut machine = Machine::new(SHADER, &Settings::default()).unwrap();
    let mut most_futures = 0;
    while let Some(probe) = machine.probe.clone() {
        let (mut tree, mut futures, mut has_grown) = (Tree::new(machine.clone()), 1, probe.candidate.bytes.len() < 300);
        while std::mem::take(&mut has_grown) {
            for task in tree.plan(WIDTH, u64::MAX) {
                let Task::Expand { parent, machine, verdict } = task else { continue };
                let child = tree.add_child(parent, verdict, Cancel::new());
                *tree.state(child).unwrap() = State::Ready(machine.after(verdict, gate).unwrap().into());
                (futures, has_grown) = (futures + 1, true);
                assert!(futures <= STATES_PER_WORKER * WIDTH);
            }
        }
        most_futures = most_futures.max(futures);
        machine = machine.after(has(&probe.candidate.bytes, Op::IAdd), gate).unwrap();
    }
    assert_eq!(most_futures, STATES_PER_WORKER * WIDTH, "the limit was never reached");
}
