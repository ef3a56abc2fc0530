//! The futures of a reduction that have been looked into, and which of them deserve a worker.

use std::collections::BinaryHeap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::{Candidate, Digest};
use super::machine::Machine;
use super::oracle::Verdict;
use crate::cancel::Cancel;
use crate::error::Error;

/// Futures that differ only in the order of the same candidates take no worker, so their number needs its own limit.
pub const STATES_PER_WORKER: usize = 16;

pub type NodeId = u64;

pub enum State {
    /// A worker is computing it.
    Pending(Cancel),
    Ready(Arc<Machine>),
    /// An error, if this future comes true.
    Failed(Error),
}

struct Node {
    state: State,
    /// The states after the verdicts false and true.
    children: [Option<NodeId>; 2],
}

pub enum Task {
    Test(Arc<Candidate>),
    Expand { parent: NodeId, machine: Arc<Machine>, verdict: bool },
}

pub struct Tree {
    /// Every verdict so far, on the path or off it.
    pub verdicts: FxHashMap<Digest, Verdict>,
    pub root: NodeId,
    nodes: FxHashMap<NodeId, Node>,
    last_id: NodeId,
}

/// A place in the tree, which may have no node yet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// Beyond a state that is not known yet.
    Unknown,
    Child(NodeId, bool),
    Node(NodeId),
}

impl Tree {
    pub fn new(first: Machine) -> Self {
        let node = Node { state: State::Ready(Arc::new(first)), children: [None; 2] };
        Self { verdicts: FxHashMap::default(), root: 0, nodes: FxHashMap::from_iter([(0, node)]), last_id: 0 }
    }

    pub fn state(&mut self, id: NodeId) -> Option<&mut State> {
        self.nodes.get_mut(&id).map(|node| &mut node.state)
    }

    pub fn child(&self, parent: NodeId, verdict: bool) -> Option<NodeId> {
        self.nodes.get(&parent)?.children[usize::from(verdict)]
    }

    pub fn add_child(&mut self, parent: NodeId, verdict: bool, cancel: Cancel) -> NodeId {
        self.last_id += 1;
        self.nodes.insert(self.last_id, Node { state: State::Pending(cancel), children: [None; 2] });
        if let Some(parent) = self.nodes.get_mut(&parent) {
            parent.children[usize::from(verdict)] = Some(self.last_id);
        }
        self.last_id
    }

    /// Drops the futures that the verdicts rule out, and gives the candidates that may still matter.
    pub fn prune(&mut self) -> FxHashSet<Digest> {
        let mut possible = FxHashMap::default();
        let mut wanted = FxHashSet::default();
        let mut pending = vec![self.root];
        while let Some((id, mut node)) = pending.pop().and_then(|id| self.nodes.remove_entry(&id)) {
            if let State::Ready(machine) = &node.state
                && let Some(probe) = &machine.probe
            {
                match self.verdicts.get(&probe.candidate.digest) {
                    Some(verdict) => node.children[usize::from(!verdict.is_interesting())] = None,
                    None => drop(wanted.insert(probe.candidate.digest)),
                }
            }
            pending.extend(node.children.into_iter().flatten());
            possible.insert(id, node);
        }
        self.cancel_all();
        self.nodes = possible;
        wanted
    }

    pub fn cancel_all(&self) {
        for node in self.nodes.values() {
            if let State::Pending(cancel) = &node.state {
                cancel.cancel();
            }
        }
    }

    /// The work for the `width` likeliest open candidates that lie at most `steps` verdicts ahead, likeliest first.
    ///
    /// A state that is not known yet holds places for its likely successors, or unlikely work would take their workers.
    pub fn plan(&self, width: usize, steps: u64) -> Vec<Task> {
        let mut tasks = Vec::new();
        let mut planned = FxHashSet::default();
        let mut may_grow = (STATES_PER_WORKER * width).saturating_sub(self.nodes.len());
        // Positive floats order as their bits do. An unknown state is taken to be as likely to succeed as its parent.
        let certain = 1.0_f64.to_bits();
        let mut heap = BinaryHeap::from([(certain, Place::Node(self.root), 0.5_f64.to_bits(), steps)]);
        let mut places = 0;
        while let Some((likelihood, place, chance, steps)) = heap.pop().filter(|_| places < width) {
            let (mut chance, mut parent, mut cost) = (f64::from_bits(chance), None, 1);
            match place {
                Place::Node(id) => match &self.nodes[&id].state {
                    State::Ready(machine) => {
                        let Some(probe) = &machine.probe else { continue };
                        (chance, parent, cost) =
                            (probe.chance.clamp(0.01, 0.99), Some(id), u64::from(probe.pass.is_some()));
                        if let Some(verdict) = self.verdicts.get(&probe.candidate.digest) {
                            heap.push((
                                likelihood,
                                self.place_after(id, verdict.is_interesting()),
                                chance.to_bits(),
                                steps,
                            ));
                            continue;
                        }
                        if steps < cost {
                            continue;
                        }
                        places -= usize::from(!planned.insert(probe.candidate.digest));
                        tasks.push(Task::Test(probe.candidate.clone()));
                    }
                    State::Pending(_) => {}
                    State::Failed(_) => continue,
                },
                // The path itself has to go on, however full the tree is.
                Place::Child(..) if may_grow == 0 && likelihood != certain => continue,
                Place::Child(parent, verdict) => {
                    if let State::Ready(machine) = &self.nodes[&parent].state {
                        may_grow = may_grow.saturating_sub(1);
                        tasks.push(Task::Expand { parent, machine: machine.clone(), verdict });
                    }
                }
                Place::Unknown => {}
            }
            places += 1;
            for (verdict, share) in [(false, 1.0 - chance), (true, chance)].into_iter().filter(|_| steps > cost) {
                let next = parent.map_or(Place::Unknown, |parent| self.place_after(parent, verdict));
                heap.push(((f64::from_bits(likelihood) * share).to_bits(), next, chance.to_bits(), steps - cost));
            }
        }
        tasks
    }

    fn place_after(&self, parent: NodeId, verdict: bool) -> Place {
        self.child(parent, verdict).map_or(Place::Child(parent, verdict), Place::Node)
    }
}
