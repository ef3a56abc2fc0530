//! Follows the machine's own path, and keeps the workers busy with its likeliest futures.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use rayon::{ScopeFifo, ThreadPoolBuilder};
use rustc_hash::FxHashMap;

use super::api::{Explanation, Reduced, Settings, Stop};
use super::candidate::Digest;
use super::machine::Machine;
use super::oracle::{Gates, Halt, Oracle};
use super::planner::{Task, plan};
use super::record::{Record, Reporter};
use super::tree::{Fork, Future, NodeId, Tree};
use super::workers::{WorkResult, Workers};
use crate::cancel::Cancel;
use crate::error::Error;

/// How soon a cancellation or the time limit is noticed.
const TICK: Duration = Duration::from_millis(25);
/// Fewer futures are looked into than there are jobs while their modules would add up to more bytes than this.
const BYTES_IN_FLIGHT: usize = 64 << 20;

struct Coordinator<'a, O: Oracle> {
    workers: &'a Workers<'a, O>,
    settings: &'a Settings,
    /// The caller's flag.
    cancel: &'a Cancel,
    /// The parent of every worker's flag. It also rises at the time limit.
    all_work: Cancel,
    tree: Tree,
    /// The last state on the path.
    latest: Option<Arc<Machine>>,
    running: FxHashMap<Digest, Cancel>,
    /// An error counts only once the path gets to it, so that it does not depend on the number of jobs.
    failed_tests: FxHashMap<Digest, O::Error>,
    failed_futures: FxHashMap<NodeId, O::Error>,
    /// The latest verdict that was needed came from `Oracle::recall`.
    is_replaying: bool,
    /// The last node whose notes were taken, and the last whose verdict was.
    entered: Option<NodeId>,
    judged: Option<NodeId>,
    record: Record<'a>,
}

/// Reduces `input`, little-endian bytes that the caller has found interesting.
///
/// `report` is called on this thread, and an error from it ends the reduction. No call to a gate or to the oracle is
/// under way once this returns.
pub fn reduce<O: Oracle>(
    input: &[u8],
    settings: &Settings,
    gates: &Gates<O::Error>,
    oracle: &O,
    cancel: &Cancel,
    report: Reporter<O::Error>,
) -> Result<Reduced, O::Error> {
    let deadline = settings.time_limit.and_then(|limit| Instant::now().checked_add(limit));
    // Each job may have a script running and the state after it being computed.
    let pool = ThreadPoolBuilder::new().num_threads(settings.jobs.get().saturating_mul(2)).build();
    let pool = pool.map_err(|error| Error::Workers(error.to_string()))?;
    let (results, inbox) = channel();
    let workers = Workers { oracle, gates, gate_memory: Default::default(), results };
    let all_work = cancel.until(deadline);
    let start = Machine::new(input, settings, &all_work)?;
    let record = Record::new(&start, settings);
    if settings.step_limit == Some(0) {
        return Ok(record.finish(Stop::StepLimit, Vec::new()));
    }
    let first = match workers.expand(&start, false, &all_work) {
        Ok(first) => first,
        Err(Halt::Cancelled) => return Ok(record.finish(interruption(cancel), Vec::new())),
        Err(Halt::Failed(error)) => return Err(error),
    };
    drop(start);
    let mut coordinator = Coordinator {
        workers: &workers,
        settings,
        cancel,
        all_work,
        tree: Tree::new(first),
        latest: None,
        running: FxHashMap::default(),
        failed_tests: FxHashMap::default(),
        failed_futures: FxHashMap::default(),
        is_replaying: false,
        entered: None,
        judged: None,
        record,
    };
    let stop = pool.in_place_scope_fifo(|scope| {
        let stop = coordinator.coordinate(scope, &inbox, report);
        coordinator.all_work.cancel();
        stop
    })?;
    let explanations = coordinator.explanations();
    Ok(coordinator.record.finish(stop, explanations))
}

/// Why work was cancelled, given the caller's flag.
fn interruption(cancel: &Cancel) -> Stop {
    if cancel.is_cancelled() { Stop::Cancelled } else { Stop::TimeLimit }
}

impl<'a, O: Oracle> Coordinator<'a, O> {
    fn coordinate(
        &mut self,
        scope: &ScopeFifo<'a>,
        inbox: &Receiver<WorkResult<O::Error>>,
        report: Reporter<O::Error>,
    ) -> Result<Stop, O::Error> {
        let mut has_news = true;
        loop {
            let stop = self.follow_path(report)?;
            let stop = stop.or_else(|| self.all_work.is_cancelled().then(|| interruption(self.cancel)));
            if stop.is_some() || self.record.is_time_to_validate() {
                match (self.validate_unsaved(report), stop) {
                    (Ok(false), None | Some(Stop::Finished)) => self.go_back()?,
                    (Ok(_), Some(stop)) => return Ok(stop),
                    (Ok(true), None) => {}
                    (Err(Halt::Cancelled), _) => return Ok(Stop::Cancelled),
                    (Err(Halt::Failed(error)), _) => return Err(error),
                }
                has_news = true;
                continue;
            }
            if has_news {
                has_news = self.dispatch(scope);
                continue;
            }
            for result in inbox.recv_timeout(TICK).into_iter().chain(inbox.try_iter()) {
                self.receive(result);
                has_news = true;
            }
        }
    }

    fn receive(&mut self, result: WorkResult<O::Error>) {
        match result {
            WorkResult::Tested(digest, result) => {
                self.running.remove(&digest);
                match result {
                    Ok(verdict) => {
                        self.tree.verdicts.insert(digest, verdict);
                    }
                    Err(Halt::Failed(error)) => {
                        self.failed_tests.insert(digest, error);
                    }
                    Err(Halt::Cancelled) => {}
                }
            }
            WorkResult::Expanded(id, Ok(machine)) => self.tree.settle(id, Future::Ready(machine.into())),
            WorkResult::Expanded(id, Err(Halt::Failed(error))) => {
                self.tree.settle(id, Future::Failed);
                self.failed_futures.insert(id, error);
            }
            WorkResult::Expanded(_, Err(Halt::Cancelled)) => {}
            WorkResult::Panicked(payload) => {
                self.all_work.cancel();
                std::panic::resume_unwind(payload);
            }
        }
    }

    fn steps_left(&self) -> u64 {
        self.settings.step_limit.unwrap_or(u64::MAX).saturating_sub(self.record.steps())
    }

    /// Moves the root on as far as verdicts and states are known. Says why the reduction has ended, if it has.
    fn follow_path(&mut self, report: Reporter<O::Error>) -> Result<Option<Stop>, O::Error> {
        loop {
            let root = self.tree.root;
            if let Some(error) = self.failed_futures.remove(&root) {
                return Err(error);
            }
            let Future::Ready(machine) = self.tree.future(root) else { return Ok(None) };
            let machine = Arc::clone(machine);
            if self.entered.replace(root) != Some(root) {
                self.latest = Some(Arc::clone(&machine));
                for note in &machine.notes {
                    self.record.take_note(note, report)?;
                }
            }
            let Some(probe) = machine.probe() else { return Ok(Some(Stop::Finished)) };
            let digest = probe.candidate().digest;
            if let Some(error) = self.failed_tests.remove(&digest) {
                return Err(error);
            }
            let Some(&verdict) = self.tree.verdicts.get(&digest) else { return Ok(None) };
            if self.judged.replace(root) != Some(root) {
                self.record.take_verdict(&machine, probe, verdict, report)?;
            }
            if self.steps_left() == 0 {
                return Ok(Some(Stop::StepLimit));
            }
            if self.record.is_time_to_validate() {
                return Ok(None);
            }
            let fork = Fork { parent: root, is_interesting: verdict.is_interesting() };
            let Some(child) = self.tree.child(fork) else { return Ok(None) };
            self.tree.root = child;
        }
    }

    /// Saves the module that waits for a validation. Says no if it is invalid. The time limit does not cut this short.
    fn validate_unsaved(&mut self, report: Reporter<O::Error>) -> Result<bool, Halt<O::Error>> {
        let (Some(best), Some(latest)) = (self.record.unsaved(), &self.latest) else { return Ok(true) };
        let is_valid = self.workers.is_valid(&best.candidate, self.cancel)?;
        if is_valid {
            self.record.save(latest, report).map_err(Halt::Failed)?;
        }
        Ok(is_valid)
    }

    /// Starts again from the saved module, since one that was presumed valid is not.
    fn go_back(&mut self) -> Result<(), O::Error> {
        let saved = self.record.go_back();
        let Some(latest) = &self.latest else { return Ok(()) };
        match self.workers.expand(&latest.back_to(saved)?, false, &self.all_work) {
            Ok(first) => self.tree.replace_root(first),
            Err(Halt::Cancelled) => self.tree.settle(self.tree.root, Future::Failed),
            Err(Halt::Failed(error)) => return Err(error),
        }
        Ok(())
    }

    fn explanations(&self) -> Vec<Explanation> {
        let Some(machine) = &self.latest else { return Vec::new() };
        // A verdict from beside the path would make the comments depend on the number of jobs.
        let on_path = |digest: &Digest| self.record.is_on_path(digest).then(|| self.tree.verdicts[digest]);
        machine.explanations(self.record.saved_module(), on_path)
    }

    /// How many candidates are looked into at once.
    fn width(&self) -> usize {
        // A replay needs no run, and one beside its path would be wasted.
        if self.is_replaying {
            return 1;
        }
        let fit_in_memory = BYTES_IN_FLIGHT / self.record.best_bytes();
        self.settings.jobs.get().min(fit_in_memory.max(2))
    }

    /// Cancels what can no longer matter and starts what is likeliest to. Says whether to look again at once.
    fn dispatch(&mut self, scope: &ScopeFifo<'a>) -> bool {
        let wanted = self.tree.prune();
        for (digest, cancel) in &self.running {
            if !wanted.contains(digest) {
                cancel.cancel();
            }
        }
        let workers = self.workers;
        for (rank, task) in plan(&self.tree, self.width(), self.steps_left()).into_iter().enumerate() {
            match task {
                Task::Test(candidate) => {
                    let digest = candidate.digest;
                    if self.running.contains_key(&digest) || self.failed_tests.contains_key(&digest) {
                        continue;
                    }
                    if let Some(verdict) = workers.oracle.recall(&candidate.bytes) {
                        self.tree.verdicts.insert(digest, verdict);
                        self.is_replaying |= rank == 0;
                        return true;
                    }
                    if std::mem::take(&mut self.is_replaying) {
                        return true;
                    }
                    if self.running.len() < self.settings.jobs.get() {
                        let cancel = self.all_work.until(None);
                        self.running.insert(digest, cancel.clone());
                        workers.spawn(scope, move || WorkResult::Tested(digest, workers.test(&candidate, &cancel)));
                    }
                }
                Task::Expand { fork, machine } => {
                    let cancel = self.all_work.until(None);
                    let id = self.tree.add_child(fork, cancel.clone());
                    workers.spawn(scope, move || {
                        WorkResult::Expanded(id, workers.expand(&machine, fork.is_interesting, &cancel).map(Box::new))
                    });
                }
            }
        }
        false
    }
}
