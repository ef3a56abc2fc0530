//! Which futures deserve a worker: a walk through the tree, from the likeliest place to the less likely ones.

use std::collections::BinaryHeap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::candidate::{Candidate, Digest};
use super::machine::{Machine, Probe};
use super::tree::{Fork, Future, NodeId, Tree};

/// Futures that differ only in the order of the same candidates take no worker, so their number needs its own limit.
pub const FUTURES_PER_WORKER: usize = 16;

pub enum Task {
    Test(Arc<Candidate>),
    /// Compute the state that follows `machine`, which is the fork's parent.
    Expand {
        fork: Fork,
        machine: Arc<Machine>,
    },
}

/// A place in the tree, which may have no node yet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Spot {
    /// Beyond a state that is not known yet.
    Beyond,
    /// A state that nobody has started to compute.
    Unexpanded(Fork),
    Node(NodeId),
}

/// A number from 0 to 1 that can be sorted, since positive floats order as their bits do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Likelihood(u64);

impl Likelihood {
    fn new(value: f64) -> Self {
        Self(value.to_bits())
    }

    fn value(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// A spot that the walk has yet to visit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Visit {
    /// That the reduction gets here. It comes first, since it orders the visits.
    reached: Likelihood,
    spot: Spot,
    /// That the candidate here is interesting. Until it is known, it is taken to be as likely as the one before.
    success: Likelihood,
    steps_left: u64,
}

struct Planner<'a> {
    tree: &'a Tree,
    visits: BinaryHeap<Visit>,
    tasks: Vec<Task>,
    planned: FxHashSet<Digest>,
    free_workers: usize,
    free_nodes: usize,
}

/// The work for the `width` likeliest open candidates that lie at most `steps_left` verdicts ahead, likeliest first.
pub fn plan(tree: &Tree, width: usize, steps_left: u64) -> Vec<Task> {
    let root =
        Visit { reached: Likelihood::new(1.0), spot: Spot::Node(tree.root), success: Likelihood::new(0.5), steps_left };
    let mut planner = Planner {
        tree,
        visits: BinaryHeap::from([root]),
        tasks: Vec::new(),
        planned: FxHashSet::default(),
        free_workers: width,
        free_nodes: (FUTURES_PER_WORKER * width).saturating_sub(tree.size()),
    };
    while planner.free_workers > 0
        && let Some(visit) = planner.visits.pop()
    {
        match visit.spot {
            Spot::Node(id) => planner.visit_node(id, visit),
            Spot::Unexpanded(fork) => planner.expand(fork, visit),
            Spot::Beyond => planner.reserve_worker(visit),
        }
    }
    planner.tasks
}

impl Planner<'_> {
    fn visit_node(&mut self, id: NodeId, visit: Visit) {
        match self.tree.future(id) {
            Future::Ready(machine) => {
                if let Some(probe) = machine.probe() {
                    self.visit_probe(id, probe, visit);
                }
            }
            Future::Pending(_) => self.reserve_worker(visit),
            Future::Failed => {}
        }
    }

    fn visit_probe(&mut self, parent: NodeId, probe: &Probe, visit: Visit) {
        let tree = self.tree;
        let spot_after = |is_interesting| {
            let fork = Fork { parent, is_interesting };
            tree.child(fork).map_or(Spot::Unexpanded(fork), Spot::Node)
        };
        // No verdict is so sure that the other one never deserves a worker.
        let visit = Visit { success: Likelihood::new(probe.chance.clamp(0.01, 0.99)), ..visit };
        let candidate = probe.candidate();
        if let Some(verdict) = tree.verdicts.get(&candidate.digest) {
            self.visits.push(Visit { spot: spot_after(verdict.is_interesting()), ..visit });
            return;
        }
        let steps = u64::from(probe.is_step());
        if visit.steps_left < steps {
            return;
        }
        if self.planned.insert(candidate.digest) {
            self.free_workers -= 1;
            self.tasks.push(Task::Test(Arc::clone(candidate)));
        }
        self.visit_both_verdicts(visit, steps, spot_after);
    }

    fn expand(&mut self, fork: Fork, visit: Visit) {
        // The path itself has to go on, however full the tree is.
        let is_on_path = visit.reached == Likelihood::new(1.0);
        if self.free_nodes == 0 && !is_on_path {
            return;
        }
        if let Future::Ready(machine) = self.tree.future(fork.parent) {
            self.free_nodes = self.free_nodes.saturating_sub(1);
            self.tasks.push(Task::Expand { fork, machine: Arc::clone(machine) });
        }
        self.reserve_worker(visit);
    }

    /// Keeps a worker free for a candidate that is not known yet, or less likely work would take it.
    fn reserve_worker(&mut self, visit: Visit) {
        self.free_workers -= 1;
        self.visit_both_verdicts(visit, 1, |_| Spot::Beyond);
    }

    fn visit_both_verdicts(&mut self, visit: Visit, steps: u64, spot_after: impl Fn(bool) -> Spot) {
        if visit.steps_left <= steps {
            return;
        }
        for is_interesting in [false, true] {
            let share = if is_interesting { visit.success.value() } else { 1.0 - visit.success.value() };
            self.visits.push(Visit {
                reached: Likelihood::new(visit.reached.value() * share),
                spot: spot_after(is_interesting),
                success: visit.success,
                steps_left: visit.steps_left - steps,
            });
        }
    }
}
