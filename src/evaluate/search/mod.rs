//! Looks for data on which a shader is defined and stores something, where the seeds give none.
//!
//! The search changes the data that goes into whatever stopped a run, to zero, one or the module's own constants. It
//! always builds on the best run that still has changes to try. It counts its work in steps, so it is deterministic.

mod attempt;
mod changes;
mod dependencies;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::execution::{Images, Shader, USUAL_SIZES, parse};
use super::machine::diagnostics::Effect;
use super::machine::dispatch::Limits;
use super::machine::program::Watch;
use super::machine::subgroups::Division;
use super::outputs::bytes::Stored;
use crate::cancel::Cancel;
use crate::data::DataOptions;
use crate::module::Module;
use attempt::{Attempt, Event, Score};
use changes::Change;
use dependencies::Dependencies;

/// For all runs together, and for one.
const STEP_BUDGET: u64 = 150_000_000;
const RUN_LIMITS: Limits = Limits { step_limit: 5_000_000, is_tolerant: true };
/// What it costs to get ready for a run, in steps: at all, for an instruction, and one for each byte of data.
const RUN_COST: u64 = 20_000;
const INSTRUCTION_COST: u64 = 40;

/// Other draws of the small numbers of seeds 1 and 2. They also change the texels, which the search cannot set.
const FURTHER_SEEDS: [u64; 4] = [5, 6, 9, 13];

/// What the data is wanted for.
#[derive(Clone, Copy)]
pub struct Purpose {
    /// The shader then has to stay within our images.
    pub is_for_device: bool,
    /// Whether the last resort is data on which some outputs get undefined values.
    pub may_ignore_undefined_outputs: bool,
}

/// Data to try after `given` on each of `seeds`: values that reach a store if no seed does, and images whose texels differ.
pub fn further_data(
    module: &[u8],
    given: &DataOptions,
    seeds: &[u64],
    purpose: Purpose,
    cancel: &Cancel,
) -> Vec<DataOptions> {
    let Ok(module) = parse(module) else { return Vec::new() };
    let images = if purpose.is_for_device { Images::Ours } else { Images::Any };
    let mut search = Search::new(&module, given, images, cancel);
    let mut found = search.run(seeds);
    if search.best < Stored::Value && search.has_met_undefined_output && purpose.may_ignore_undefined_outputs {
        let tolerant = DataOptions { ignores_undefined_outputs: true, ..given.clone() };
        let mut again = Search::new(&module, &tolerant, images, cancel);
        let further = again.run(seeds);
        if again.best > search.best.max(Stored::Unknown) {
            found.extend(again.best_seed.into_iter().chain(further));
        }
    }
    found
}

fn with_distinct_texels(attempt: &Attempt) -> Option<DataOptions> {
    let mut images = attempt.interface.used_descriptors().filter_map(|descriptor| descriptor.resource.image());
    let has_use = !attempt.options.distinct_texels && images.any(|image| !image.storage && !image.multisampled);
    has_use.then(|| DataOptions { distinct_texels: true, ..attempt.options.clone() })
}

struct Search<'a> {
    module: &'a Module,
    given: &'a DataOptions,
    images: Images,
    cancel: &'a Cancel,
    steps: u64,
    events: FxHashSet<Event>,
    /// The most telling result of any run.
    best: Stored,
    /// The first of the seeds that gave a result, unless a later run has given a better one.
    best_seed: Option<DataOptions>,
    has_met_undefined_output: bool,
}

/// A run that the search builds on.
struct Base {
    attempt: Option<Attempt>,
    options: DataOptions,
    /// Worked out when they are first needed, with the likeliest last.
    changes: Vec<Change>,
}

impl<'a> Search<'a> {
    fn new(module: &'a Module, given: &'a DataOptions, images: Images, cancel: &'a Cancel) -> Self {
        let (events, best, best_seed) = Default::default();
        Self { module, given, images, cancel, steps: 0, events, best, best_seed, has_met_undefined_output: false }
    }

    /// Data that may show more than `seeds` do.
    fn run(&mut self, seeds: &[u64]) -> Vec<DataOptions> {
        let mut starts = Vec::new();
        // Zeros come last, since little depends on a value that is multiplied by them.
        for &seed in seeds.iter().filter(|seed| **seed != 0).chain(seeds.iter().filter(|seed| **seed == 0)) {
            let best = self.best;
            let Some(start) = self.attempt(DataOptions { seed, ..self.given.clone() }) else { continue };
            if self.best > best {
                self.best_seed = Some(start.options.clone());
            }
            if self.best == Stored::Value {
                return self.with_other_images(&start);
            }
            starts.push(start);
        }
        let (module, given) = (self.module, self.given);
        let mut further =
            FURTHER_SEEDS.into_iter().filter_map(|seed| self.attempt(DataOptions { seed, ..given.clone() }));
        let by_seed = further.find(|attempt| attempt.score(module).result == Stored::Value);
        let Some(found) = by_seed.or_else(|| self.improve(starts)) else { return Vec::new() };
        self.best_seed = None;
        let found = self.without_needless_changes(found);
        let distinct = with_distinct_texels(&found);
        [found.options].into_iter().chain(distinct).collect()
    }

    /// What a run does outside our images is not compared, and equal texels hide a wrong coordinate.
    fn with_other_images(&mut self, start: &Attempt) -> Vec<DataOptions> {
        let larger: Vec<_> = start.image_changes(self.given).map(|change| change.applied_to(&start.options)).collect();
        let mut attempts = larger.into_iter().filter_map(|options| self.attempt(options));
        let inside = attempts.find(|attempt| attempt.execution.diagnostics.outside_image.is_none());
        let distinct = with_distinct_texels(inside.as_ref().unwrap_or(start));
        inside.map(|inside| inside.options).into_iter().chain(distinct).collect()
    }

    fn attempt(&mut self, options: DataOptions) -> Option<Attempt> {
        self.steps += RUN_COST + INSTRUCTION_COST * self.module.instructions.len() as u64;
        let shader = Shader::new(self.module, &options, Watch::Decisions, self.cancel).ok()?;
        self.steps += shader.data.stored_bytes();
        let execution = shader.run(Division::Consecutive(USUAL_SIZES[0]), RUN_LIMITS);
        self.steps += execution.as_ref().map_or(RUN_LIMITS.step_limit / 4, |execution| execution.evaluation.steps);
        let attempt = Attempt { options, interface: shader.interface, execution: execution.ok()?, images: self.images };
        let violations = &attempt.execution.diagnostics.violations;
        self.has_met_undefined_output |= violations.iter().any(|violation| violation.effect == Effect::Output);
        self.best = self.best.max(attempt.score(self.module).result);
        Some(attempt)
    }

    /// Whether the run did something that no earlier one did.
    fn is_novel(&mut self, attempt: &Attempt) -> bool {
        let known = self.events.len();
        self.events.extend(attempt.events());
        self.events.len() > known
    }

    /// The best run, if its result says more than that of any start.
    fn improve(&mut self, starts: Vec<Attempt>) -> Option<Attempt> {
        let dependencies = Dependencies::of(self.module);
        let mut best = starts.iter().map(|start| start.score(self.module).result).max()?.max(Stored::Unknown);
        // Of two runs with one score, the earlier comes first.
        let (mut bases, mut queue) = (Vec::new(), BinaryHeap::<(Score, Reverse<usize>)>::new());
        let add = |attempt: Attempt, score, bases: &mut Vec<Base>, queue: &mut BinaryHeap<_>| {
            queue.push((score, Reverse(bases.len())));
            bases.push(Base { options: attempt.options.clone(), attempt: Some(attempt), changes: Vec::new() });
        };
        for start in starts {
            self.is_novel(&start);
            let score = start.score(self.module);
            add(start, score, &mut bases, &mut queue);
        }
        let mut found = None;
        while let Some(&(base_score, Reverse(index))) = queue.peek() {
            if self.steps > STEP_BUDGET || best == Stored::Value || self.cancel.is_cancelled() {
                break;
            }
            let base = &mut bases[index];
            if let Some(attempt) = base.attempt.take() {
                base.changes = attempt.changes(self.module, &dependencies, self.given);
                base.changes.reverse();
            }
            let Some(options) = base.changes.pop().map(|change| change.applied_to(&base.options)) else {
                queue.pop();
                continue;
            };
            let Some(attempt) = Some(options).filter(|it| *it != base.options).and_then(|it| self.attempt(it)) else {
                continue;
            };
            let score = attempt.score(self.module);
            if score.result > best {
                (best, found) = (score.result, Some(attempt.options.clone()));
            }
            if self.is_novel(&attempt) || score > base_score {
                add(attempt, score, &mut bases, &mut queue);
            }
        }
        self.attempt(found?)
    }

    /// Takes back each change without which the result is as good, so that the user sees only those that matter.
    fn without_needless_changes(&mut self, mut found: Attempt) -> Attempt {
        let (result, all) = (found.score(self.module).result, found.options.clone());
        let given = self.given;
        self.steps = STEP_BUDGET / 2;
        let mut try_without = |found: &mut Attempt, take_back: &dyn Fn(&mut DataOptions)| {
            let mut options = found.options.clone();
            take_back(&mut options);
            if options != found.options
                && self.steps <= STEP_BUDGET
                && let Some(attempt) = self.attempt(options)
                && attempt.score(self.module).result >= result
            {
                *found = attempt;
            }
        };
        try_without(&mut found, &|options| options.array_length = given.array_length);
        try_without(&mut found, &|options| options.image_side = given.image_side);
        for id in all.specializations.keys().filter(|id| !given.specializations.contains_key(id)) {
            try_without(&mut found, &|options| options.specializations.retain(|other, _| other != id));
        }
        for place in all.values.keys().filter(|place| !given.values.contains_key(place)) {
            try_without(&mut found, &|options| options.values.retain(|other, _| other != place));
        }
        found
    }
}
