//! Follows the machine's own path, and keeps the workers busy with its likeliest futures.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ScopeFifo, ThreadPoolBuilder};
use rustc_hash::{FxHashMap, FxHashSet};

use super::api::{PassStats, Progress, Reduced, Settings, Stop};
use super::candidate::{Candidate, Digest};
use super::machine::{Halt, Machine, Note, Probe};
use super::oracle::{self, Admission, Gates, Oracle, Verdict};
use super::tree::{NodeId, State, Task, Tree};
use crate::cancel::Cancel;
use crate::error::Error;
use crate::oracle::Validity;

/// How soon a cancellation or the time limit is noticed.
const TICK: Duration = Duration::from_millis(25);
/// Fewer futures are looked into than there are jobs while their modules would add up to more bytes than this.
const BYTES_IN_FLIGHT: usize = 64 << 20;

pub type Report<'a, E> = &'a mut dyn FnMut(Progress) -> Result<(), E>;

enum Message<E> {
    Tested(Digest, Option<Verdict>),
    Expanded(NodeId, Result<Box<Machine>, Halt>),
    OracleFailed(E),
    Panicked(Box<dyn std::any::Any + Send>),
}

/// What the workers share.
struct Workers<'a, O: Oracle> {
    oracle: &'a O,
    gates: &'a Gates<'a, O::Error>,
    validities: Mutex<FxHashMap<Digest, Validity>>,
    messages: Sender<Message<O::Error>>,
}

struct Coordinator<'a, O: Oracle> {
    workers: &'a Workers<'a, O>,
    settings: &'a Settings,
    tree: Tree,
    running: FxHashMap<Digest, Cancel>,
    /// The candidates on the path, each of which is one step however often it comes up.
    consumed: FxHashSet<Digest>,
    /// The last node whose notes were taken, and the last whose verdict was.
    entered: Option<NodeId>,
    judged: Option<NodeId>,
    reduced: Reduced,
}

pub fn run<O: Oracle>(
    input: &[u8],
    first: Machine,
    settings: &Settings,
    gates: &Gates<O::Error>,
    oracle: &O,
    should_stop: &dyn Fn() -> Option<Stop>,
    report: Report<O::Error>,
) -> Result<Reduced, O::Error> {
    // Each job may have a script running and the state after it being computed.
    let pool = ThreadPoolBuilder::new().num_threads(settings.jobs.get().saturating_mul(2)).build();
    let pool = pool.map_err(|error| Error::Workers(error.to_string()))?;
    let (messages, inbox) = channel();
    let workers = Workers { oracle, gates, validities: Mutex::default(), messages };
    let passes = settings.passes.iter().map(|pass| PassStats { name: pass.name, ..PassStats::default() }).collect();
    let mut coordinator = Coordinator {
        workers: &workers,
        settings,
        tree: Tree::new(first),
        running: FxHashMap::default(),
        consumed: FxHashSet::default(),
        entered: None,
        judged: None,
        reduced: Reduced { module: input.to_vec(), stop: Stop::Finished, steps: 0, passes },
    };
    let stop = pool.in_place_scope_fifo(|scope| {
        let stop = coordinator.coordinate(scope, &inbox, should_stop, report);
        coordinator.cancel_all();
        stop
    })?;
    Ok(Reduced { stop, ..coordinator.reduced })
}

impl<'a, O: Oracle> Coordinator<'a, O> {
    fn coordinate(
        &mut self,
        scope: &ScopeFifo<'a>,
        inbox: &Receiver<Message<O::Error>>,
        should_stop: &dyn Fn() -> Option<Stop>,
        report: Report<O::Error>,
    ) -> Result<Stop, O::Error> {
        let mut has_news = true;
        loop {
            if let Some(stop) = self.follow_path(report)?.or_else(should_stop) {
                return Ok(stop);
            }
            if has_news && self.dispatch(scope) {
                continue;
            }
            has_news = false;
            for message in inbox.recv_timeout(TICK).into_iter().chain(inbox.try_iter()) {
                self.receive(message)?;
                has_news = true;
            }
        }
    }

    fn cancel_all(&self) {
        self.tree.cancel_all();
        self.running.values().for_each(Cancel::cancel);
    }

    fn receive(&mut self, message: Message<O::Error>) -> Result<(), O::Error> {
        match message {
            Message::Tested(digest, verdict) => {
                self.running.remove(&digest);
                self.tree.verdicts.extend(verdict.map(|verdict| (digest, verdict)));
            }
            Message::Expanded(id, result) => match (self.tree.state(id), result) {
                (Some(state), Ok(machine)) => *state = State::Ready(machine.into()),
                (Some(state), Err(Halt::Failed(error))) => *state = State::Failed(error),
                _ => {}
            },
            Message::OracleFailed(error) => return Err(error),
            Message::Panicked(payload) => {
                self.cancel_all();
                std::panic::resume_unwind(payload);
            }
        }
        Ok(())
    }

    fn steps_left(&self) -> u64 {
        self.settings.step_limit.unwrap_or(u64::MAX).saturating_sub(self.reduced.steps)
    }

    /// Moves the root on as far as verdicts and states are known.
    fn follow_path(&mut self, report: Report<O::Error>) -> Result<Option<Stop>, O::Error> {
        loop {
            let root = self.tree.root;
            let machine = match self.tree.state(root) {
                Some(State::Ready(machine)) => Arc::clone(machine),
                Some(state @ State::Failed(_)) => match std::mem::replace(state, State::Pending(Cancel::new())) {
                    State::Failed(error) => return Err(error.into()),
                    _ => return Ok(None),
                },
                _ => return Ok(None),
            };
            if self.entered.replace(root) != Some(root) {
                machine.notes.iter().try_for_each(|note| self.take_note(note, report))?;
            }
            let Some(probe) = &machine.probe else { return Ok(Some(Stop::Finished)) };
            let Some(verdict) = self.tree.verdicts.get(&probe.candidate.digest).copied() else { return Ok(None) };
            if self.judged.replace(root) != Some(root) {
                self.take_verdict(probe, verdict, report)?;
            }
            if self.steps_left() == 0 {
                return Ok(Some(Stop::StepLimit));
            }
            let Some(child) = self.tree.child(root, verdict.is_interesting()) else { return Ok(None) };
            self.tree.root = child;
        }
    }

    fn take_note(&mut self, note: &Note, report: Report<O::Error>) -> Result<(), O::Error> {
        match *note {
            Note::Panicked { pass, ref message } => {
                report(Progress::PassPanicked { pass: self.settings.passes[pass].name, message })?
            }
            Note::Validated { pass, is_accepted, was_expected } => {
                let stats = &mut self.reduced.passes[pass];
                stats.invalid += u64::from(!is_accepted);
                stats.expected_valid += u64::from(was_expected);
                stats.unexpectedly_invalid += u64::from(was_expected && !is_accepted);
            }
        }
        Ok(())
    }

    fn take_verdict(&mut self, probe: &Probe, verdict: Verdict, report: Report<O::Error>) -> Result<(), O::Error> {
        let interesting = verdict.is_interesting();
        let Some(pass) = probe.pass else {
            return if interesting { report(Progress::AcceptsEmptyShader) } else { Ok(()) };
        };
        let module = &probe.candidate.bytes;
        let stats = &mut self.reduced.passes[pass];
        if self.consumed.insert(probe.candidate.digest) {
            self.reduced.steps += 1;
            stats.runs += 1;
            stats.successes += u64::from(interesting);
            report(Progress::Tested { pass: stats.name, edits: &probe.description, module, verdict })?;
        }
        if interesting && probe.improves {
            stats.bytes_saved += self.reduced.module.len().saturating_sub(module.len()) as u64;
            self.reduced.module = module.clone();
            report(Progress::Improved { pass: stats.name, module })?;
        }
        Ok(())
    }

    /// Cancels what can no longer matter and starts what is likeliest to. Says whether a stored verdict turned up.
    fn dispatch(&mut self, scope: &ScopeFifo<'a>) -> bool {
        let wanted = self.tree.prune();
        self.running.iter().filter(|(digest, _)| !wanted.contains(*digest)).for_each(|(_, cancel)| cancel.cancel());
        let jobs = self.settings.jobs.get();
        let width = jobs.min((BYTES_IN_FLIGHT / self.reduced.module.len()).max(2));
        let workers = self.workers;
        for task in self.tree.plan(width, self.steps_left()) {
            let cancel = Cancel::new();
            match task {
                Task::Test(candidate) if self.running.len() < jobs && !self.running.contains_key(&candidate.digest) => {
                    if let Some(verdict) = workers.oracle.recall(&candidate.bytes) {
                        self.tree.verdicts.insert(candidate.digest, verdict);
                        return true;
                    }
                    self.running.insert(candidate.digest, cancel.clone());
                    workers.spawn(scope, move || workers.test(&candidate, &cancel));
                }
                Task::Test(_) => {}
                Task::Expand { parent, machine, verdict } => {
                    let id = self.tree.add_child(parent, verdict, cancel.clone());
                    workers.spawn(scope, move || {
                        Message::Expanded(id, workers.expand(&machine, verdict, &cancel).map(Box::new))
                    });
                }
            }
        }
        false
    }
}

impl<'a, O: Oracle> Workers<'a, O> {
    fn spawn(&'a self, scope: &ScopeFifo<'a>, work: impl FnOnce() -> Message<O::Error> + Send + 'a) {
        // The coordinator has to hear of a panic in the user's closure, or it would wait for ever.
        scope.spawn_fifo(|_| {
            self.send(std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(Message::Panicked))
        });
    }

    fn send(&self, message: Message<O::Error>) {
        // The inbox outlives the workers.
        let _ = self.messages.send(message);
    }

    fn test(&self, candidate: &Candidate, cancel: &Cancel) -> Message<O::Error> {
        match cancel.check().map_err(Into::into).and_then(|()| self.oracle.test(&candidate.bytes, cancel)) {
            Ok(verdict) => Message::Tested(candidate.digest, Some(verdict)),
            Err(oracle::Halt::Cancelled) => Message::Tested(candidate.digest, None),
            Err(oracle::Halt::Failed(error)) => Message::OracleFailed(error),
        }
    }

    fn expand(&self, machine: &Machine, verdict: bool, cancel: &Cancel) -> Result<Machine, Halt> {
        let known = || self.validities.lock().unwrap_or_else(PoisonError::into_inner);
        machine.after(verdict, &|candidate| {
            if cancel.is_cancelled() {
                return Err(Halt::Interrupted);
            }
            let Some(candidate) = candidate else { return Ok(Validity::Valid) };
            if let Some(validity) = known().get(&candidate.digest) {
                return Ok(validity.clone());
            }
            let validity =
                match self.gates.validator.map_or(Ok(Admission::Valid), |gate| gate.admit(&candidate.bytes, cancel)) {
                    Ok(Admission::Valid) => Validity::Valid,
                    Ok(Admission::SameError) => Validity::SameError,
                    Ok(Admission::Refused(message)) => Validity::Invalid(message),
                    Err(oracle::Halt::Cancelled) => return Err(Halt::Interrupted),
                    Err(oracle::Halt::Failed(error)) => {
                        self.send(Message::OracleFailed(error));
                        return Err(Halt::Interrupted);
                    }
                };
            known().insert(candidate.digest, validity.clone());
            Ok(validity)
        })
    }
}

/// Ends a reduction when it is cancelled or its time is up.
pub fn stop_signal(cancel: &Cancel, time_limit: Option<Duration>) -> impl Fn() -> Option<Stop> {
    let start = Instant::now();
    move || {
        let is_late = time_limit.is_some_and(|limit| start.elapsed() >= limit);
        cancel.is_cancelled().then_some(Stop::Cancelled).or(is_late.then_some(Stop::TimeLimit))
    }
}
