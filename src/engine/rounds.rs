//! The benchmark behind `scripts/bench --rounds`: how long a reduction takes if every run takes the same time.
//!
//! It drives the tree in lock step, so a count for 256 workers needs neither 256 cores nor a clock.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustc_hash::FxHashMap;

use super::candidate::{Candidate, Digest};
use super::machine::Machine;
use super::tree::{NodeId, State, Task, Tree};
use super::{Settings, Validation, Verdict};
use crate::cancel::Cancel;
use crate::oracle::Validity;
use crate::oracle::gate::{Gate, Opening};
use crate::tools::validator::Validator;

const JOBS: [usize; 6] = [1, 2, 8, 16, 64, 256];
/// The run on the input and the one on the result, which have no company.
const LONE_RUNS: usize = 2;

/// A folder with `input.spv` and `test.sh`, and the answers that its tools have given so far.
struct Case {
    folder: PathBuf,
    input: Vec<u8>,
    scratch: tempfile::TempDir,
    gate: Gate,
    validities: RefCell<FxHashMap<Digest, Validity>>,
    verdicts: FxHashMap<Digest, bool>,
}

impl Case {
    fn open(folder: PathBuf) -> Self {
        let input = std::fs::read(folder.join("input.spv")).unwrap();
        let scratch = tempfile::tempdir().unwrap();
        let validator = Validator::find(None, scratch.path()).unwrap().expect("no spirv-val; use scripts/bench");
        let Some(Opening::Ready(gate)) = Gate::open(&validator, &input, &Cancel::new()).unwrap() else {
            panic!("the validator fails on {}", folder.display())
        };
        Self { folder, input, scratch, gate, validities: RefCell::default(), verdicts: FxHashMap::default() }
    }

    fn validity(&self, candidate: Option<&Candidate>) -> Validity {
        let Some(Candidate { digest, bytes, .. }) = candidate else { return Validity::Valid };
        let judge = || self.gate.judge(bytes, &Cancel::new()).unwrap().unwrap();
        self.validities.borrow_mut().entry(*digest).or_insert_with(judge).clone()
    }

    fn verdict(&mut self, candidate: &Candidate) -> bool {
        *self.verdicts.entry(candidate.digest).or_insert_with(|| {
            let module = self.scratch.path().join("candidate.spv");
            std::fs::write(&module, &candidate.bytes).unwrap();
            let script = Command::new(self.folder.join("test.sh")).arg(module).current_dir(&self.scratch).output();
            script.unwrap().status.success()
        })
    }

    fn rounds(&mut self, jobs: usize) -> usize {
        let validation = Validation::Gate { input_is_valid: self.gate.input_error.is_none() };
        let failure_output = self.gate.input_error.iter().flatten().map(|line| format!("{}\n", line.text)).collect();
        let settings = Settings { validation, failure_output, ..Settings::default() };
        let mut tree = Tree::new(Machine::new(&self.input, &settings).unwrap());
        let mut rounds = LONE_RUNS;
        loop {
            while let Some(next) = next_on_path(&mut tree) {
                tree.root = next;
            }
            tree.prune();
            let (mut tests, mut has_grown) = (Vec::new(), false);
            for task in tree.plan(jobs, u64::MAX) {
                match task {
                    Task::Test(candidate) => tests.push(candidate),
                    Task::Expand { parent, machine, verdict } => {
                        let next = machine.after(verdict, &|candidate| Ok(self.validity(candidate))).unwrap();
                        let child = tree.add_child(parent, verdict, Cancel::new());
                        *tree.state(child).unwrap() = State::Ready(next.into());
                        has_grown = true;
                    }
                }
            }
            match (has_grown, tests.is_empty()) {
                (true, _) => {}
                (false, true) => return rounds,
                (false, false) => {
                    tree.verdicts.extend(tests.iter().map(|candidate| {
                        (candidate.digest, if self.verdict(candidate) { Verdict::Interesting } else { Verdict::Passed })
                    }));
                    rounds += 1;
                }
            }
        }
    }
}

fn next_on_path(tree: &mut Tree) -> Option<NodeId> {
    let State::Ready(machine) = tree.state(tree.root)? else { return None };
    let digest = machine.probe.as_ref()?.candidate.digest;
    tree.child(tree.root, tree.verdicts.get(&digest)?.is_interesting())
}

#[test]
#[ignore = "a benchmark; scripts/bench --rounds runs it"]
fn table_of_rounds() {
    let row =
        |name: &str, cells: [usize; JOBS.len()]| println!("| {name} | {} |", cells.map(|n| n.to_string()).join(" | "));
    let cases = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("bench")).sort_by_file_name();
    row("case, at `-j`", JOBS);
    println!("|---{}|", "|--:".repeat(JOBS.len()));
    let mut totals = [0; JOBS.len()];
    for script in cases.into_iter().flatten().filter(|entry| entry.file_name() == "test.sh") {
        let mut case = Case::open(script.path().parent().unwrap().to_owned());
        let rounds = JOBS.map(|jobs| case.rounds(jobs));
        row(&format!("`{}`", case.folder.file_name().unwrap().display()), rounds);
        totals.iter_mut().zip(rounds).for_each(|(total, rounds)| *total += rounds);
    }
    row("all", totals);
    assert!(totals[0] > totals[JOBS.len() - 1], "workers gain nothing");
}
