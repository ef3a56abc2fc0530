//! Group testing: try together as many edits as will succeed half of the time, and split a group that fails.

use rustc_hash::{FxHashMap, FxHashSet};

/// A batch is filled until its chance would fall below this.
const BATCH_CHANCE: f64 = 0.42;
/// Among this many likely edits of one kind, about as many fail as among any larger number.
const CROWD: f64 = 4.0;
/// The chance that an edit which failed on an earlier module succeeds now.
const SECOND_CHANCE: f64 = 0.02;

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub key: u64,
    pub kind: &'static str,
    pub chance: f64,
}

/// How one kind of edit has done against its priors.
#[derive(Clone, Copy, Default)]
struct Tally {
    successes: f64,
    failures: f64,
    expected_successes: f64,
    expected_failures: f64,
}

#[derive(Clone, Default)]
pub struct Batches {
    /// With the number of the failure, so that the oldest can be tried again first.
    failed: FxHashMap<u64, usize>,
    failures: usize,
    /// What remains of a batch that failed: at least one of these is to blame.
    suspects: Vec<u64>,
    tallies: FxHashMap<&'static str, Tally>,
}

/// The edits to fill the next batch from, best first, as indices with their chances.
pub struct Queue {
    pub items: Vec<(usize, f64)>,
    /// The chance that all items succeed, if one is known to fail.
    all_succeed: Option<f64>,
}

impl Queue {
    /// The chance of a batch whose edits have `product` as the product of their chances.
    pub fn chance(&self, product: f64) -> f64 {
        self.all_succeed.map_or(product, |all| ((product - all) / (1.0 - all)).max(0.0))
    }

    pub fn has_room(&self, product: f64) -> bool {
        self.chance(product) >= BATCH_CHANCE
    }
}

impl Batches {
    /// Makes long lists of likely edits likelier, since a failure needs few things however many there are.
    pub fn allow_for_crowds(items: &mut [Item]) {
        let mut counts: FxHashMap<&str, f64> = FxHashMap::default();
        items.iter().filter(|item| item.chance >= 0.5).for_each(|item| *counts.entry(item.kind).or_default() += 1.0);
        for item in items.iter_mut().filter(|item| item.chance >= 0.5) {
            item.chance = 1.0 - (1.0 - item.chance) * (CROWD / counts[item.kind]).sqrt().min(1.0);
        }
    }

    fn chance(&self, item: &Item) -> f64 {
        if self.failed.contains_key(&item.key) {
            return SECOND_CHANCE;
        }
        let tally = self.tallies.get(item.kind).copied().unwrap_or_default();
        let success = item.chance * (tally.successes + 1.0) / (tally.expected_successes + 1.0);
        let failure = (1.0 - item.chance) * (tally.failures + 1.0) / (tally.expected_failures + 1.0);
        (success / (success + failure)).clamp(0.001, 0.999_999)
    }

    /// The suspects, if there are any; else the open edits that have not failed and have the chance `at_least`.
    pub fn queue(&mut self, items: &[Item], is_open: impl Fn(usize) -> bool, at_least: f64) -> Queue {
        let rated = (0..items.len()).filter(|index| is_open(*index)).map(|index| (index, self.chance(&items[index])));
        let mut rated: Vec<(usize, f64)> =
            rated.filter(|(index, _)| !self.failed.contains_key(&items[*index].key)).collect();
        let suspects = FxHashSet::from_iter(&self.suspects);
        let suspected: Vec<_> =
            rated.iter().copied().filter(|(index, _)| suspects.contains(&items[*index].key)).collect();
        // If one has vanished, it may have been the culprit.
        if suspected.len() != suspects.len() {
            self.suspects.clear();
        } else if let [(only, _)] = suspected[..] {
            self.record(&[items[only]], false);
            return self.queue(items, is_open, at_least);
        }
        let all_succeed = (!self.suspects.is_empty()).then(|| suspected.iter().map(|(_, chance)| chance).product());
        match all_succeed {
            Some(_) => rated = suspected,
            None => rated.retain(|(_, chance)| *chance >= at_least),
        }
        rated.sort_by(|a, b| b.1.total_cmp(&a.1));
        Queue { items: rated, all_succeed }
    }

    /// Every open edit, to be tried alone: first those that never were, then those that failed longest ago.
    pub fn singles(&self, items: &[Item], is_open: impl Fn(usize) -> bool) -> Vec<(usize, f64)> {
        let mut all: Vec<_> =
            (0..items.len()).filter(|index| is_open(*index)).map(|index| (index, self.chance(&items[index]))).collect();
        let failed = |index: usize| self.failed.get(&items[index].key);
        all.sort_by(|a, b| failed(a.0).cmp(&failed(b.0)).then(b.1.total_cmp(&a.1)));
        all
    }

    pub fn record(&mut self, batch: &[Item], succeeded: bool) {
        if !succeeded && batch.len() > 1 {
            self.suspects = batch.iter().map(|item| item.key).collect();
            return;
        }
        let keys: FxHashSet<u64> = batch.iter().map(|item| item.key).collect();
        self.suspects.retain(|key| succeeded && !keys.contains(key));
        for item in batch {
            let was_tried = self.failed.remove(&item.key).is_some();
            if !succeeded {
                self.failures += 1;
                self.failed.insert(item.key, self.failures);
            }
            if !was_tried {
                let tally = self.tallies.entry(item.kind).or_default();
                *(if succeeded { &mut tally.successes } else { &mut tally.failures }) += 1.0;
                tally.expected_successes += item.chance;
                tally.expected_failures += 1.0 - item.chance;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The edits that are left when those in `bad` always fail, and the tries that it took.
    fn polish(count: u64, chance: f64, bad: &[u64]) -> (Vec<u64>, usize) {
        let mut items: Vec<Item> = (0..count).map(|key| Item { key, kind: "any", chance }).collect();
        let mut batches = Batches::default();
        for tries in 0.. {
            let queue = batches.queue(&items, |_| true, 0.0);
            let mut product = 1.0;
            let fits = |(place, (_, chance)): &(usize, &(usize, f64))| {
                product *= chance;
                *place == 0 || queue.has_room(product)
            };
            let batch: Vec<Item> =
                queue.items.iter().enumerate().take_while(fits).map(|(_, (index, _))| items[*index]).collect();
            if batch.is_empty() {
                return (items.iter().map(|item| item.key).collect(), tries);
            }
            let succeeded = batch.iter().all(|item| !bad.contains(&item.key));
            batches.record(&batch, succeeded);
            items.retain(|item| !(succeeded && batch.iter().any(|done| done.key == item.key)));
        }
        unreachable!()
    }

    #[test]
    fn leaves_exactly_the_edits_that_fail() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let count = random.u64(1..60);
            let share = random.f64();
            let bad: Vec<u64> = (0..count).filter(|_| random.f64() < share).collect();
            assert_eq!(polish(count, random.f64(), &bad).0, bad);
        }
    }

    #[test]
    fn learns_from_a_wrong_prior() {
        assert!(polish(1000, 0.3, &[500]).1 < 40);
        assert!(polish(50, 0.95, &Vec::from_iter(0..50)).1 < 70);
    }
}
