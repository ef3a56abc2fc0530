//! One run of the search for data, and how far it came.

use rustc_hash::FxHashSet;
use spirv::Op;

use crate::analysis::interface::Interface;
use crate::data::DataOptions;
use crate::evaluate::execution::{Execution, Images};
use crate::evaluate::machine::processor::Observed;
use crate::evaluate::machine::program::Watched;
use crate::evaluate::number::value::{InstructionNumber, UndefinedKind};
use crate::evaluate::outputs::bytes::Stored;
use crate::module::{Id, Module};

/// How near a run is to the goal. The fields are in the order of their weight, and more is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    /// What a defined run has stored.
    pub result: Stored,
    /// Whether a store has taken place, or would have but for undefined behaviour.
    reaches_store: bool,
    /// Counts down, once a store is reached.
    few_violations: i64,
    blocks: usize,
}

/// Something that a run did. One that no earlier run did makes its data worth building on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Event {
    Ran(Id),
    Decided(Id, bool),
    Violated(UndefinedKind, InstructionNumber),
    Guessed(InstructionNumber),
}

pub struct Attempt {
    pub options: DataOptions,
    pub interface: Interface,
    pub execution: Execution,
    pub images: Images,
}

impl Attempt {
    pub fn blocks(&self) -> FxHashSet<Id> {
        let ran = |(watched, observed): &(Watched, Observed)| match watched {
            Watched::Block(label) if *observed != Observed::Never => Some(*label),
            _ => None,
        };
        self.execution.observed.iter().filter_map(ran).collect()
    }

    pub fn score(&self, module: &Module) -> Score {
        let Execution { evaluation, diagnostics, .. } = &self.execution;
        let is_defined = diagnostics.first_violation().or(self.images.left_in(diagnostics)).is_none();
        let is_store = |at: InstructionNumber| {
            module.instructions.get(at as usize).is_some_and(|each| matches!(each.op, Op::Store | Op::ImageWrite))
        };
        let reaches_store =
            !evaluation.written.is_empty() || diagnostics.violations.iter().any(|each| is_store(each.effect_at));
        let violations = diagnostics.violation_count as i64 + i64::from(diagnostics.first_guess.is_some());
        Score {
            result: if is_defined { evaluation.stored() } else { Stored::Nothing },
            reaches_store,
            few_violations: if reaches_store { -violations } else { 0 },
            blocks: self.blocks().len(),
        }
    }

    pub fn events(&self) -> Vec<Event> {
        let diagnostics = &self.execution.diagnostics;
        let mut events = Vec::from_iter(diagnostics.first_guess.map(Event::Guessed));
        events.extend(diagnostics.first_unmodelled.map(Event::Guessed));
        events.extend(diagnostics.outside_image.map(|it| Event::Violated(it.origin.kind, it.origin.at)));
        events.extend(diagnostics.violations.iter().map(|each| Event::Violated(each.origin.kind, each.origin.at)));
        for (watched, observed) in &self.execution.observed {
            match (*watched, observed) {
                (_, Observed::Never) => {}
                (Watched::Block(label), _) => events.push(Event::Ran(label)),
                (Watched::Value(id), Observed::Always(bits)) => events.push(Event::Decided(id, bits.contains(&1))),
                (Watched::Value(id), Observed::Various) => {
                    events.extend([false, true].map(|it| Event::Decided(id, it)))
                }
            }
        }
        events
    }
}
