//! The engine against gates and oracles in this process.

use std::num::NonZeroUsize;
use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::api::Progress;
use super::machine::Machine;
use super::planner::{FUTURES_PER_WORKER, Task, plan};
use super::step_gates::with_gates;
use super::tree::{Future, Tree};
use super::*;
use crate::edit::{Edit, Make, Move, Risk};
use crate::module::Instruction;
use crate::passes::{Pass, Stage};
use crate::search::TUNING;
use crate::tests::compile;

const SHADER: &[u8] = include_bytes!("../../examples/loop-peeling/shader.spv");

fn has(module: &[u8], op: Op) -> bool {
    Module::parse(module).unwrap().instructions.iter().any(|instruction| instruction.op == op)
}

/// Wants an `OpIAdd`.
#[derive(Default)]
struct WantsSum {
    tested: Mutex<Vec<Vec<u8>>>,
    stored: FxHashMap<Vec<u8>, Verdict>,
}

impl Oracle for WantsSum {
    type Error = Error;

    fn test(&self, module: &[u8], _: &Cancel) -> Result<Verdict, Halt<Error>> {
        self.tested.lock().unwrap().push(module.to_vec());
        Ok(if has(module, Op::IAdd) { Verdict::Interesting } else { Verdict::Passed })
    }

    fn recall(&self, module: &[u8]) -> Option<Verdict> {
        self.stored.get(module).copied()
    }
}

/// Refuses a module that lacks the opcode.
struct Requires(Op);

impl Gate<Error> for Requires {
    fn admit(&self, module: &[u8], _: &Cancel) -> Result<Admission, Halt<Error>> {
        Ok(if has(module, self.0) { Admission::Valid } else { Admission::Refused(format!("no {:?}", self.0)) })
    }
}

fn no_gates() -> Gates<'static, Error> {
    Gates { validator: None, further: Vec::new() }
}

fn void_validator() -> Gates<'static, Error> {
    Gates { validator: Some(&Requires(Op::TypeVoid)), further: Vec::new() }
}

fn reduce_quietly(settings: &Settings, gates: &Gates<Error>, oracle: &WantsSum) -> Result<Reduced, Error> {
    reduce(SHADER, settings, gates, oracle, &Cancel::new(), &mut |_| Ok(()))
}

/// The passes, and a bold one more.
fn with_pass(propose: fn(&Analysis) -> Vec<Edit>) -> Settings {
    let extra = Pass { name: "extra", stage: Stage::Bold, propose, summary: "" };
    Settings { passes: [PASSES, &[extra]].concat().leak(), ..Settings::default() }
}

#[test]
fn a_pass_that_panics_is_reported_once_and_skipped() {
    static BREAKS: Move = Move::new("breaks", 0.99, Risk::Safe, |_, _| panic!("in the edit"));
    let undisturbed = reduce_quietly(&Settings::default(), &no_gates(), &WantsSum::default()).unwrap();
    let broken = [with_pass(|_| panic!("in the proposal")), with_pass(|_| vec![BREAKS.everywhere()])];
    for (settings, expected) in broken.iter().zip(["extra: in the proposal", "extra: in the edit"]) {
        let mut panics = Vec::new();
        let reduced = reduce(SHADER, settings, &no_gates(), &WantsSum::default(), &Cancel::new(), &mut |progress| {
            if let Progress::PassPanicked { pass, message } = progress {
                panics.push(format!("{pass}: {message}"));
            }
            Ok(())
        });
        assert_eq!(reduced.unwrap().module, undisturbed.module);
        assert_eq!(panics, [expected]);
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
    let reduce_strictly = |settings| {
        let validation = Validation::Gate { input_is_valid: true };
        let settings = Settings { validation, fail_on_validation_error: true, step_limit: Some(2), ..settings };
        reduce_quietly(&settings, &void_validator(), &WantsSum::default())
    };
    let error = reduce_strictly(with_pass(|_| vec![SAFE.everywhere()])).unwrap_err();
    assert!(matches!(error, Error::InvalidCandidate { pass: "extra", .. }), "{error}");
    assert!(reduce_strictly(with_pass(|_| vec![ASKS.everywhere()])).is_ok());
}

#[test]
fn a_further_gate_keeps_modules_from_the_oracle_and_calls_none_invalid() {
    let gates = Gates { validator: Some(&Requires(Op::MemoryModel)), further: vec![&Requires(Op::FDiv)] };
    let validation = Validation::Gate { input_is_valid: true };
    let settings = Settings { validation, fail_on_validation_error: true, ..Settings::default() };
    let oracle = WantsSum::default();
    let reduced = reduce_quietly(&settings, &gates, &oracle).unwrap();
    assert!(reduced.module.len() < SHADER.len() / 50);
    assert!(reduced.passes.iter().all(|pass| pass.unexpectedly_invalid == 0));
    assert!(oracle.tested.into_inner().unwrap().iter().all(|module| has(module, Op::FDiv)));
}

#[test]
fn a_module_made_by_other_means_has_to_pass_the_rules_and_every_gate() {
    let small = reduce_quietly(&Settings::default(), &no_gates(), &WantsSum::default()).unwrap().module;
    let admission = |settings: &Settings, gates: &Gates<Error>| admits(SHADER, &small, settings, gates, &Cancel::new());
    assert_eq!(admission(&Settings::default(), &void_validator()).unwrap(), Admission::Valid);

    let picky = Gates { further: vec![&Requires(Op::IAdd), &Requires(Op::FDiv)], ..void_validator() };
    assert_eq!(admission(&Settings::default(), &picky).unwrap(), Admission::Refused("no FDiv".to_owned()));

    let strict = Settings { keep_interface: true, ..Settings::default() };
    assert!(matches!(admission(&strict, &no_gates()), Ok(Admission::Refused(_))));
}

/// Wants whatever its function does.
struct Wants(fn(&Analysis) -> bool);

impl Oracle for Wants {
    type Error = Error;

    fn test(&self, module: &[u8], _: &Cancel) -> Result<Verdict, Halt<Error>> {
        Ok(if self.0(&Analysis::new(Module::parse(module).unwrap())) { Verdict::Interesting } else { Verdict::Passed })
    }
}

fn count(module: &Analysis, op: Op) -> usize {
    module.instructions().filter(|(_, each)| each.op == op).count()
}

#[test]
fn a_nearly_sure_edit_gets_no_run_of_its_own() {
    let oracle = WantsSum::default();
    let reduced = reduce_quietly(&Settings::default(), &no_gates(), &oracle).unwrap();
    let first = &oracle.tested.into_inner().unwrap()[0];
    assert!(has(SHADER, Op::Name) && !has(first, Op::Name));
    assert_eq!(reduced.passes.iter().find(|pass| pass.name == "strip-debug").unwrap().runs, 0);
}

#[test]
fn a_yes_that_was_wrongly_presumed_never_reaches_the_result() {
    let wants_names = Wants(|module| count(module, Op::Name) > 0 && count(module, Op::IAdd) > 0);
    for step_limit in (1..12).map(Some).chain([None]) {
        let mut accepted = vec![SHADER.to_vec()];
        let settings = Settings { step_limit, ..Settings::default() };
        let reduced = reduce(SHADER, &settings, &no_gates(), &wants_names, &Cancel::new(), &mut |progress| {
            if let Progress::Tested { module, verdict: Verdict::Interesting, .. } = progress {
                accepted.push(module.to_vec());
            }
            Ok(())
        });
        let result = reduced.unwrap().module;
        assert!(accepted.contains(&result));
        assert!(step_limit.is_some() || result.len() < SHADER.len() / 50, "{} bytes", result.len());
    }
}

/// No load can be deleted, so one run for each would be the best that a binary reduction could do.
#[test]
fn a_move_that_works_at_hundreds_of_like_sites_takes_few_runs() {
    const PRODUCTS: usize = 200;
    let source = format!("shared int a, b; void main() {{ {} }}", "a * b;".repeat(PRODUCTS));
    let wants_products = Wants(|module| {
        let of_loads =
            |each: &Instruction| each.op == Op::IMul && each.used_ids().all(|id| module.op_of(id) == Op::Load);
        module.instructions().filter(|(_, each)| of_loads(each)).count() == PRODUCTS
    });
    let settings = Settings { keep_interface: true, step_limit: Some(60), ..Settings::default() };
    let input = compile("comp", &source);
    let reduced = reduce(&input, &settings, &no_gates(), &wants_products, &Cancel::new(), &mut |_| Ok(())).unwrap();
    let loads = |module: &[u8]| count(&Analysis::new(Module::parse(module).unwrap()), Op::Load);
    assert_eq!(loads(&input), 2 * PRODUCTS);
    assert!(loads(&reduced.module) < 20, "{} loads are left", loads(&reduced.module));
}

#[test]
fn no_candidate_is_tested_twice() {
    let oracle = WantsSum::default();
    reduce_quietly(&Settings::default(), &no_gates(), &oracle).unwrap();
    let tested = oracle.tested.into_inner().unwrap();
    assert_eq!(FxHashSet::from_iter(&tested).len(), tested.len());
}

#[test]
fn a_replay_tests_nothing_however_many_jobs_there_are() {
    let first = WantsSum::default();
    let reduced = reduce_quietly(&Settings::default(), &no_gates(), &first).unwrap();
    let mut replay = WantsSum::default();
    for module in first.tested.into_inner().unwrap() {
        let verdict = if has(&module, Op::IAdd) { Verdict::Interesting } else { Verdict::TimedOut };
        replay.stored.insert(module, verdict);
    }
    let settings = Settings { jobs: NonZeroUsize::new(8).unwrap(), ..Settings::default() };
    assert_eq!(reduce_quietly(&settings, &no_gates(), &replay).unwrap().module, reduced.module);
    assert_eq!(replay.tested.into_inner().unwrap().len(), 0);
}

#[test]
fn the_last_sweep_says_what_happens_without_each_instruction() {
    let gates = Gates { validator: Some(&Requires(Op::FMul)), further: vec![&Requires(Op::FDiv)] };
    let settings = Settings { validation: Validation::Gate { input_is_valid: true }, ..Settings::default() };
    let reduced = reduce_quietly(&settings, &gates, &WantsSum::default()).unwrap();
    let result = Module::parse(&reduced.module).unwrap();
    let without = |op| {
        let explained = reduced.explanations.iter().find(|each| result.instructions[each.instruction].op == op);
        explained.map(|explanation| explanation.without)
    };
    assert_eq!(without(Op::IAdd), Some(Removal::Tested(Verdict::Passed)));
    assert_eq!(without(Op::FMul), Some(Removal::Invalid));
    assert_eq!(without(Op::FDiv), Some(Removal::Refused));
}

/// Near the end, many futures ask about the same few candidates, so they never fill the workers.
#[test]
fn looking_ahead_comes_to_rest_while_no_verdict_arrives() {
    const WIDTH: usize = 16;
    let after = |machine: &Machine, is_interesting| {
        with_gates(&no_gates(), &Mutex::default(), &Cancel::new(), |gates| machine.after(is_interesting, gates))
            .unwrap()
    };
    let mut machine = after(&Machine::new(SHADER, &Settings::default(), &Cancel::new()).unwrap(), false);
    let mut most_futures = 0;
    while let Some(probe) = machine.probe().cloned() {
        let mut tree = Tree::new(machine.clone());
        let mut has_grown = probe.candidate().bytes.len() < 300;
        while std::mem::take(&mut has_grown) {
            for task in plan(&tree, WIDTH, u64::MAX) {
                let Task::Expand { fork, machine } = task else { continue };
                let child = tree.add_child(fork, Cancel::new());
                tree.settle(child, Future::Ready(after(&machine, fork.is_interesting).into()));
                has_grown = true;
                assert!(tree.size() <= FUTURES_PER_WORKER * WIDTH);
            }
        }
        most_futures = most_futures.max(tree.size());
        machine = after(&machine, has(&probe.candidate().bytes, Op::IAdd));
    }
    assert_eq!(most_futures, FUTURES_PER_WORKER * WIDTH, "the limit was never reached");
}

#[test]
fn every_best_module_says_where_its_instructions_came_from() {
    let input = Module::parse(SHADER).unwrap().instructions;
    let mut improvements = 0;
    let mut check = |progress: Progress| {
        let Progress::Improved { module, origins, .. } = progress else { return Ok(()) };
        let instructions = Module::parse(module).unwrap().instructions;
        assert_eq!(instructions.len(), origins.len());
        for (sum, origin) in instructions.iter().zip(origins).filter(|(each, _)| each.op == Op::IAdd) {
            assert_eq!(input[origin.unwrap() as usize].op, sum.op);
        }
        for (_, origin) in instructions.iter().zip(origins).filter(|(each, _)| each.op == Op::Branch) {
            assert!(origin.is_none_or(|origin| input[origin as usize].is_terminator()));
        }
        improvements += 1;
        Ok(())
    };
    reduce(SHADER, &Settings::default(), &no_gates(), &WantsSum::default(), &Cancel::new(), &mut check).unwrap();
    assert!(improvements > 3);
}

#[test]
fn an_instruction_that_a_move_made_has_the_origin_of_the_one_it_replaced() {
    static TO_SWITCH: Move = Move::new("to switch", 0.99, Risk::Safe, |draft, _| {
        let (at, branch) = draft.base.instructions().find(|(_, each)| each.op == Op::BranchConditional)?;
        draft.replace(at, Instruction::statement(Op::Switch, branch.operands[..2].iter().copied()));
        Some(())
    });
    let input = compile("comp", "shared int a; void main() { if (a > 1) a = 2; }");
    let wants_switch = Wants(|module| count(module, Op::Switch) > 0);
    let settings = with_pass(|_| vec![TO_SWITCH.everywhere()]);
    let reduced = reduce(&input, &settings, &no_gates(), &wants_switch, &Cancel::new(), &mut |_| Ok(())).unwrap();
    let place = |module: &[u8], op| Module::parse(module).unwrap().instructions.iter().position(|each| each.op == op);
    let origin = reduced.origins[place(&reduced.module, Op::Switch).unwrap()];
    assert_eq!(origin.map(|origin| origin as usize), place(&input, Op::BranchConditional));
}

/// A validator that notes how many bytes each of its starts was given.
struct Counting {
    is_valid: fn(&[u8]) -> bool,
    takes_many: bool,
    starts: Mutex<Vec<usize>>,
}

impl Counting {
    fn new(is_valid: fn(&[u8]) -> bool, takes_many: bool) -> Self {
        Self { is_valid, takes_many, starts: Mutex::default() }
    }

    fn start(&self, modules: &[&[u8]]) -> Vec<Admission> {
        self.starts.lock().unwrap().push(modules.iter().map(|module| module.len()).sum());
        let answer = |is_valid| if is_valid { Admission::Valid } else { Admission::Refused(String::new()) };
        modules.iter().map(|module| answer((self.is_valid)(module))).collect()
    }

    /// Gives the modules that were tested, after it has made sure that each best module was valid.
    fn reduce(&self, settings: Settings) -> (Reduced, Vec<Vec<u8>>) {
        let settings = Settings { validation: Validation::Gate { input_is_valid: true }, ..settings };
        let (gates, oracle) = (Gates { validator: Some(self), further: Vec::new() }, WantsSum::default());
        let reduced = reduce(SHADER, &settings, &gates, &oracle, &Cancel::new(), &mut |progress| {
            assert!(!matches!(progress, Progress::Improved { module, .. } if !(self.is_valid)(module)));
            Ok(())
        });
        (reduced.unwrap(), oracle.tested.into_inner().unwrap())
    }
}

impl Gate<Error> for Counting {
    fn admit(&self, module: &[u8], _: &Cancel) -> Result<Admission, Halt<Error>> {
        Ok(self.start(&[module]).remove(0))
    }

    fn admit_together(&self, modules: &[&[u8]], _: &Cancel) -> Result<Option<Vec<Admission>>, Halt<Error>> {
        Ok(self.takes_many.then(|| self.start(modules)))
    }
}

#[test]
fn a_validator_that_takes_many_modules_is_started_less_for_the_same_runs() {
    let is_valid = |module: &[u8]| [Op::FMul, Op::Decorate, Op::TypeVector].into_iter().all(|op| has(module, op));
    let (single, many) = (Counting::new(is_valid, false), Counting::new(is_valid, true));
    let ((reduced, tested), (_, tested_after_many)) =
        (single.reduce(Settings::default()), many.reduce(Settings::default()));
    assert!(tested == tested_after_many && tested.iter().all(|module| is_valid(module)));
    let starts = |validator: &Counting| validator.starts.lock().unwrap().len();
    assert!(starts(&many) < starts(&single), "{} and {}", starts(&many), starts(&single));
    let parallel = many.reduce(Settings { jobs: NonZeroUsize::new(4).unwrap(), ..Settings::default() }).0;
    assert_eq!(parallel.module, reduced.module);
}

#[test]
fn large_cuts_may_be_tested_before_they_are_validated() {
    let (careful, hasty) = (Counting::new(|_| true, false), Counting::new(|_| true, false));
    let (expected, tested) = careful.reduce(Settings::default());
    assert_eq!(hasty.reduce(Settings { may_test_unvalidated: true, ..Settings::default() }).0.module, expected.module);
    let bytes = |validator: Counting| validator.starts.into_inner().unwrap().into_iter().sum::<usize>();
    let large: usize = tested.iter().map(Vec::len).filter(|length| *length >= TUNING.unvalidated_bytes).sum();
    let spared = bytes(careful) - bytes(hasty);
    assert!(spared > large / 2, "{spared} of {large} bytes");
}

#[test]
fn a_module_that_was_wrongly_presumed_valid_is_never_the_best() {
    let validator = Counting::new(|module| has(module, Op::Name), false);
    let settings = Settings { may_test_unvalidated: true, ..Settings::default() };
    let (reduced, tested) = validator.reduce(settings.clone());
    assert!(tested.iter().any(|module| !has(module, Op::Name)));
    assert!(reduced.module.len() < SHADER.len() / 50, "{} bytes", reduced.module.len());
    let parallel = validator.reduce(Settings { jobs: NonZeroUsize::new(4).unwrap(), ..settings.clone() }).0;
    assert_eq!(parallel.module, reduced.module);
    for limit in 1..6 {
        assert!(has(&validator.reduce(Settings { step_limit: Some(limit), ..settings.clone() }).0.module, Op::Name));
    }
}
