//! The two jobs that are done off the coordinator's thread: testing a candidate, and computing a next state.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

use rayon::ScopeFifo;

use super::candidate::{Candidate, Digest};
use super::machine::Machine;
use super::oracle::{Admission, Gates, Halt, Oracle, Verdict};
use super::step_gates::{Expectation, GateMemory, with_gates};
use super::tree::NodeId;
use crate::cancel::Cancel;

/// What a worker hands back.
pub enum WorkResult<E> {
    Tested(Digest, Result<Verdict, Halt<E>>),
    Expanded(NodeId, Result<Box<Machine>, Halt<E>>),
    Panicked(Box<dyn Any + Send>),
}

/// What the workers share.
pub struct Workers<'a, O: Oracle> {
    pub oracle: &'a O,
    pub gates: &'a Gates<'a, O::Error>,
    pub gate_memory: Mutex<GateMemory>,
    pub results: Sender<WorkResult<O::Error>>,
}

impl<'a, O: Oracle> Workers<'a, O> {
    pub fn spawn(&'a self, scope: &ScopeFifo<'a>, work: impl FnOnce() -> WorkResult<O::Error> + Send + 'a) {
        scope.spawn_fifo(|_| {
            // The coordinator has to hear of a panic in the user's closure, or it would wait for ever.
            let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(WorkResult::Panicked);
            // The receiver outlives the workers.
            let _ = self.results.send(result);
        });
    }

    pub fn test(&self, candidate: &Candidate, cancel: &Cancel) -> Result<Verdict, Halt<O::Error>> {
        cancel.check()?;
        self.oracle.test(&candidate.bytes, cancel)
    }

    /// The state that follows `machine` if its probe is interesting, or if it is not.
    pub fn expand(&self, machine: &Machine, is_interesting: bool, cancel: &Cancel) -> Result<Machine, Halt<O::Error>> {
        with_gates(self.gates, &self.gate_memory, cancel, |gates| machine.after(is_interesting, gates))
    }

    pub fn is_valid(&self, candidate: &Arc<Candidate>, cancel: &Cancel) -> Result<bool, Halt<O::Error>> {
        with_gates(self.gates, &self.gate_memory, cancel, |gates| {
            Ok(gates.validate(candidate, Expectation::ADMISSION)? == Admission::Valid)
        })
    }
}
