//! Group testing: try together as many edits as will succeed half of the time, and split a group that fails.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tuning::TUNING;

/// An edit as the search sees it.
#[derive(Clone, Copy, Debug)]
pub struct EditPrior {
    /// Stays the same from one module to the next.
    pub key: u64,
    pub kind: &'static str,
    /// The same for edits of one kind at like sites.
    pub class: u64,
    /// Its chance before anything was learnt.
    pub chance: f64,
}

/// One of a list of priors, with its chance by what has been learnt.
#[derive(Clone, Copy, Debug)]
pub struct Rated {
    pub index: usize,
    pub chance: f64,
}

/// The edits that a tally is about. Each tally corrects the chance that the wider ones give.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum TallyKey {
    Kind(&'static str),
    Class(u64),
}

fn tally_keys(edit: &EditPrior) -> [TallyKey; 2] {
    [TallyKey::Kind(edit.kind), TallyKey::Class(edit.class)]
}

impl TallyKey {
    fn weight(self) -> f64 {
        match self {
            Self::Kind(_) => TUNING.kind_weight,
            Self::Class(_) => TUNING.class_weight,
        }
    }
}

/// How some edits have done against their priors.
#[derive(Clone, Copy, Default)]
struct Tally {
    successes: f64,
    failures: f64,
    expected_successes: f64,
    expected_failures: f64,
}

#[derive(Clone, Default)]
pub struct BatchHistory {
    /// With the number of the failure, so that the oldest can be tried again first.
    failed: FxHashMap<u64, usize>,
    failures: usize,
    /// What remains of a batch that failed: at least one of these is to blame.
    suspects: FxHashSet<u64>,
    tallies: FxHashMap<TallyKey, Tally>,
}

/// The edits to fill the next batch from.
pub struct Queue {
    /// The likeliest come first.
    pub edits: Vec<Rated>,
    /// The chance that all of them succeed, if one is known to fail.
    all_succeed: Option<f64>,
}

impl Queue {
    fn new(mut edits: Vec<Rated>, all_succeed: Option<f64>) -> Self {
        edits.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        Self { edits, all_succeed }
    }

    /// The chance of a batch whose edits have `product` as the product of their chances.
    pub fn chance(&self, product: f64) -> f64 {
        self.all_succeed.map_or(product, |all| ((product - all) / (1.0 - all)).max(0.0))
    }

    pub fn has_room(&self, product: f64) -> bool {
        self.chance(product) >= TUNING.batch_chance
    }
}

impl BatchHistory {
    /// Makes long lists of likely edits likelier, since a failure needs few things however many there are.
    pub fn allow_for_long_lists(priors: &mut [EditPrior]) {
        let mut counts: FxHashMap<&str, f64> = FxHashMap::default();
        for likely in priors.iter().filter(|prior| prior.chance >= 0.5) {
            *counts.entry(likely.kind).or_default() += 1.0;
        }
        for likely in priors.iter_mut().filter(|prior| prior.chance >= 0.5) {
            likely.chance = 1.0 - (1.0 - likely.chance) * (TUNING.long_list / counts[likely.kind]).sqrt().min(1.0);
        }
    }

    /// If the edit failed when it was last tried, how many failures there had been by then.
    pub fn failure_of(&self, edit: &EditPrior) -> Option<usize> {
        self.failed.get(&edit.key).copied()
    }

    fn chance(&self, prior: &EditPrior) -> f64 {
        if self.failure_of(prior).is_some() {
            return TUNING.second_chance;
        }
        let chance = tally_keys(prior).into_iter().fold(prior.chance, |chance, key| self.corrected(chance, key));
        chance.clamp(0.001, 0.999_999)
    }

    fn corrected(&self, chance: f64, key: TallyKey) -> f64 {
        let (tally, weight) = (self.tallies.get(&key).copied().unwrap_or_default(), key.weight());
        let success = chance * (tally.successes + weight) / (tally.expected_successes + weight);
        let failure = (1.0 - chance) * (tally.failures + weight) / (tally.expected_failures + weight);
        success / (success + failure)
    }

    fn rate(&self, priors: &[EditPrior], is_open: impl Fn(usize) -> bool) -> Vec<Rated> {
        let open = (0..priors.len()).filter(|index| is_open(*index));
        open.map(|index| Rated { index, chance: self.chance(&priors[index]) }).collect()
    }

    /// The suspects of a failed batch, if there are any. Otherwise the open edits that have not failed, down to the
    /// chance `at_least`.
    pub fn queue(&mut self, priors: &[EditPrior], is_open: impl Fn(usize) -> bool, at_least: f64) -> Queue {
        let mut suspects = self.rate(priors, |index| self.suspects.contains(&priors[index].key) && is_open(index));
        // If one has vanished, it may have been the culprit.
        if suspects.len() != self.suspects.len() {
            suspects.clear();
            self.suspects.clear();
        }
        match suspects[..] {
            [] => {}
            [culprit] => self.record(&[priors[culprit.index]], false),
            [_, _, ..] => {
                let all_succeed = suspects.iter().map(|edit| edit.chance).product();
                return Queue::new(suspects, Some(all_succeed));
            }
        }
        let mut untried = self.rate(priors, |index| is_open(index) && !self.failed.contains_key(&priors[index].key));
        untried.retain(|edit| edit.chance >= at_least);
        Queue::new(untried, None)
    }

    /// Every edit, to be tried alone: first those that never were, then those that failed longest ago.
    pub fn singles(&self, priors: &[EditPrior]) -> Vec<Rated> {
        let mut all = self.rate(priors, |_| true);
        let failure = |edit: &Rated| self.failed.get(&priors[edit.index].key);
        all.sort_by(|a, b| failure(a).cmp(&failure(b)).then(b.chance.total_cmp(&a.chance)));
        all
    }

    pub fn record(&mut self, batch: &[EditPrior], succeeded: bool) {
        if !succeeded {
            self.suspects.clear();
        }
        if !succeeded && batch.len() > 1 {
            self.suspects.extend(batch.iter().map(|edit| edit.key));
            return;
        }
        for edit in batch {
            self.suspects.remove(&edit.key);
            let is_first_try = self.failed.remove(&edit.key).is_none();
            if is_first_try {
                let mut chance = edit.chance;
                for key in tally_keys(edit) {
                    self.tallies.entry(key).or_default().add(chance, succeeded);
                    chance = self.corrected(chance, key);
                }
            }
            if !succeeded {
                self.failures += 1;
                self.failed.insert(edit.key, self.failures);
            }
        }
    }
}

impl Tally {
    fn add(&mut self, prior: f64, succeeded: bool) {
        if succeeded {
            self.successes += 1.0;
        } else {
            self.failures += 1.0;
        }
        self.expected_successes += prior;
        self.expected_failures += 1.0 - prior;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    struct Polished {
        left: Vec<u64>,
        tries: usize,
    }

    /// Polishes `count` edits, of which those in `bad` always fail.
    fn polish(count: u64, prior: f64, bad: &[u64]) -> Polished {
        let mut priors: Vec<EditPrior> =
            (0..count).map(|key| EditPrior { key, kind: "any", class: 0, chance: prior }).collect();
        let mut batches = BatchHistory::default();
        let mut tries = 0;
        loop {
            let queue = batches.queue(&priors, |_| true, 0.0);
            let mut batch = Vec::new();
            let mut product = 1.0;
            for edit in &queue.edits {
                product *= edit.chance;
                if !batch.is_empty() && !queue.has_room(product) {
                    break;
                }
                batch.push(priors[edit.index]);
            }
            if batch.is_empty() {
                return Polished { left: priors.iter().map(|edit| edit.key).collect(), tries };
            }
            tries += 1;
            let succeeded = batch.iter().all(|edit| !bad.contains(&edit.key));
            batches.record(&batch, succeeded);
            if succeeded {
                priors.retain(|edit| batch.iter().all(|done| done.key != edit.key));
            }
        }
    }

    proptest! {
        #![proptest_config(crate::tests::seeded(200))]

        #[test]
        fn leaves_exactly_the_edits_that_fail(fails in prop::collection::vec(any::<bool>(), 1..60), prior in 0.0..1.0) {
            let count = fails.len() as u64;
            let bad: Vec<u64> = (0..count).filter(|key| fails[*key as usize]).collect();
            prop_assert_eq!(polish(count, prior, &bad).left, bad);
        }
    }

    #[test]
    fn learns_from_a_wrong_prior() {
        assert!(polish(1000, 0.3, &[500]).tries < 40);
        assert!(polish(50, 0.95, &Vec::from_iter(0..50)).tries < 70);
    }
}
