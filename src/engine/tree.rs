//! The futures of a reduction that have been looked into.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::Digest;
use super::machine::Machine;
use super::oracle::Verdict;
use crate::cancel::Cancel;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u64);

/// One of the two ways on from a state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fork {
    pub parent: NodeId,
    pub is_interesting: bool,
}

/// A state of the machine that may come about.
pub enum Future {
    /// A worker is computing it.
    Pending(Cancel),
    Ready(Arc<Machine>),
    /// Computing it gave an error, which ends the reduction if this future comes true.
    Failed,
}

struct Node {
    future: Future,
    after_no: Option<NodeId>,
    after_yes: Option<NodeId>,
}

impl Node {
    fn new(future: Future) -> Self {
        Self { future, after_no: None, after_yes: None }
    }

    fn child_mut(&mut self, is_interesting: bool) -> &mut Option<NodeId> {
        if is_interesting { &mut self.after_yes } else { &mut self.after_no }
    }

    /// The candidate on which this state waits for a verdict.
    fn question(&self) -> Option<Digest> {
        let Future::Ready(machine) = &self.future else { return None };
        Some(machine.probe()?.candidate().digest)
    }
}

pub struct Tree {
    /// Every verdict so far, on the path or off it.
    pub verdicts: FxHashMap<Digest, Verdict>,
    pub root: NodeId,
    nodes: FxHashMap<NodeId, Node>,
    last_id: NodeId,
}

impl Tree {
    pub fn new(first: Machine) -> Self {
        let root = NodeId(0);
        let nodes = FxHashMap::from_iter([(root, Node::new(Future::Ready(Arc::new(first))))]);
        Self { verdicts: FxHashMap::default(), root, nodes, last_id: root }
    }

    /// The other futures go with the next pruning. The verdicts stay.
    pub fn replace_root(&mut self, machine: Machine) {
        self.last_id.0 += 1;
        self.root = self.last_id;
        self.nodes.insert(self.root, Node::new(Future::Ready(Arc::new(machine))));
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn future(&self, id: NodeId) -> &Future {
        &self.nodes[&id].future
    }

    /// Does nothing if the node was ruled out while its future was computed.
    pub fn settle(&mut self, id: NodeId, future: Future) {
        if let Some(node) = self.nodes.get_mut(&id) {
            node.future = future;
        }
    }

    pub fn child(&self, fork: Fork) -> Option<NodeId> {
        let parent = &self.nodes[&fork.parent];
        if fork.is_interesting { parent.after_yes } else { parent.after_no }
    }

    /// Adds a future that is being computed, until `cancel` is raised.
    pub fn add_child(&mut self, fork: Fork, cancel: Cancel) -> NodeId {
        self.last_id.0 += 1;
        self.nodes.insert(self.last_id, Node::new(Future::Pending(cancel)));
        if let Some(parent) = self.nodes.get_mut(&fork.parent) {
            *parent.child_mut(fork.is_interesting) = Some(self.last_id);
        }
        self.last_id
    }

    /// Drops the futures that the verdicts rule out, and gives the candidates that may still matter.
    pub fn prune(&mut self) -> FxHashSet<Digest> {
        let mut possible = FxHashMap::default();
        let mut wanted = FxHashSet::default();
        let mut pending = vec![self.root];
        while let Some(id) = pending.pop() {
            let Some(mut node) = self.nodes.remove(&id) else { continue };
            if let Some(digest) = node.question() {
                if let Some(verdict) = self.verdicts.get(&digest) {
                    *node.child_mut(!verdict.is_interesting()) = None;
                } else {
                    wanted.insert(digest);
                }
            }
            pending.extend(node.after_no);
            pending.extend(node.after_yes);
            possible.insert(id, node);
        }
        for ruled_out in std::mem::replace(&mut self.nodes, possible).into_values() {
            if let Future::Pending(cancel) = ruled_out.future {
                cancel.cancel();
            }
        }
        wanted
    }
}
