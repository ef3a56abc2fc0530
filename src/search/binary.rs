//! Binary reduction: bisect for the shortest prefix that is enough, keep its last unit, and go on before it.

use std::ops::Range;
use std::sync::Arc;

/// The chance that a failure needs no unit at all.
const NEEDS_NOTHING: f64 = 0.04;
/// Tools are slow on a prefix of more units than this, so a run is spent on dropping its start.
const LONG_PREFIX: usize = 3000;
/// The chance that all needed units are close to the last.
const CLUSTERED: f64 = 0.65;

pub enum Next {
    /// Try `chosen(window)`.
    Try {
        window: Range<usize>,
        chance: f64,
    },
    /// This unit is needed. Call `keep` with those of `rest` that are still in question.
    Found(u32),
    Done,
}

#[derive(Clone)]
pub struct BinaryReduction {
    /// In the order in which they were found.
    pub needed: Vec<u32>,
    units: Arc<[u32]>,
    /// For each prefix, the expected number of needed units in it.
    expected: Arc<[f64]>,
    /// The prefixes shorter than `low` are known not to be enough, and that of length `high` is.
    low: usize,
    high: usize,
    /// The units before this one are known not to be needed.
    start: usize,
    /// Dropping the start of the prefix may still work.
    seems_clustered: bool,
    successes: i32,
}

impl BinaryReduction {
    /// Each unit comes with its chance of being needed. All of them together have to be enough.
    pub fn new(ranked: &[(u32, f64)]) -> Self {
        Self::resume(Vec::new(), ranked)
    }

    fn resume(needed: Vec<u32>, ranked: &[(u32, f64)]) -> Self {
        let sums = ranked.iter().scan(0.0, |sum, (_, chance)| {
            *sum -= (-chance.min(0.9)).ln_1p();
            Some(*sum)
        });
        Self {
            start: 0,
            seems_clustered: needed.is_empty(),
            needed,
            units: ranked.iter().map(|(unit, _)| *unit).collect(),
            expected: [0.0].into_iter().chain(sums).collect(),
            low: 0,
            high: ranked.len(),
            successes: 0,
        }
    }

    pub fn next(&self) -> Next {
        if self.low == self.high {
            return self.high.checked_sub(1).map_or(Next::Done, |last| Next::Found(self.units[last]));
        }
        let (open, length) = (self.high - self.low, self.high - self.start);
        if self.seems_clustered && length > LONG_PREFIX && 3 * open < length {
            return Next::Try { window: self.low - open / 4 - 1..self.high, chance: CLUSTERED };
        }
        let (mut low, mut high) = (self.low, self.high - 1);
        while low < high {
            let middle = (low + high) / 2;
            if self.chance(middle) < 0.5 { low = middle + 1 } else { high = middle }
        }
        let is_nearer = low > self.low && 0.5 - self.chance(low - 1) < self.chance(low) - 0.5;
        let prefix = low - usize::from(is_nearer);
        Next::Try { window: self.start..prefix, chance: self.chance(prefix) }
    }

    /// The chance that a prefix is enough, given the verdicts so far.
    fn chance(&self, prefix: usize) -> f64 {
        // A run of successes shows that the prior sees too many needed units, so the steps double.
        let trust = 0.5_f64.powi((self.successes - 1).clamp(0, 40));
        let missing = |prefix: usize| -((self.expected[prefix] - self.expected[self.high]) * trust).exp_m1();
        let needs_some = if self.needed.is_empty() { missing(0) / (1.0 - NEEDS_NOTHING) } else { 1.0 };
        let possible = self.low.checked_sub(1).map_or(needs_some, missing);
        if possible > 0.0 { 1.0 - missing(prefix) / possible } else { 0.5 }
    }

    pub fn record(&mut self, window: Range<usize>, is_enough: bool) {
        if is_enough {
            (self.start, self.high) = (window.start, window.end);
            self.successes += i32::from(self.low == 0);
        } else if window.start > self.start {
            self.seems_clustered = false;
        } else {
            self.low = window.end + 1;
        }
    }

    pub fn chosen(&self, window: Range<usize>) -> impl Iterator<Item = u32> {
        self.needed.iter().chain(&self.units[window]).copied()
    }

    /// The smallest set that is known to be enough.
    pub fn enough(&self) -> impl Iterator<Item = u32> {
        self.chosen(self.start..self.high)
    }

    /// The units before the one that was just found.
    pub fn rest(&self) -> &[u32] {
        &self.units[self.start..self.high.saturating_sub(1)]
    }

    /// A guess at the share of units that are needed, from how many the latest find let go.
    pub fn density(&self) -> f64 {
        if self.needed.is_empty() { 0.0 } else { 0.35 / (self.units.len() - self.high + 1) as f64 }
    }

    /// Keeps the found unit, and goes on with a new ranking of the rest.
    pub fn keep(&mut self, found: u32, ranked: &[(u32, f64)]) {
        self.needed.push(found);
        *self = Self::resume(std::mem::take(&mut self.needed), ranked);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// The units that the search keeps, and the tries that it took.
    fn search(count: u32, wanted: &BTreeSet<u32>) -> (BTreeSet<u32>, usize) {
        let even = |units: &[u32], density: f64| -> Vec<_> {
            units.iter().map(|unit| (*unit, density.max(1.0 / units.len() as f64))).collect()
        };
        let mut search = BinaryReduction::new(&even(&Vec::from_iter(0..count), 0.0));
        for tries in 0.. {
            match search.next() {
                Next::Try { window, .. } => {
                    search.record(window.clone(), wanted.is_subset(&search.chosen(window).collect()))
                }
                Next::Found(unit) => search.keep(unit, &even(search.rest(), search.density())),
                Next::Done => return (search.enough().collect(), tries - search.needed.len()),
            }
        }
        unreachable!()
    }

    #[test]
    fn keeps_exactly_what_an_ideal_oracle_wants() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let count = random.u32(1..400).pow(random.u32(1..3)).min(9000);
            let wanted = (0..random.usize(0..12)).map(|_| random.u32(..count)).collect();
            assert_eq!(search(count, &wanted).0, wanted);
        }
    }

    #[test]
    fn a_few_units_cost_a_few_bisections() {
        assert!(search(100_000, &BTreeSet::from([70_001])).1 <= 24);
        assert!(search(100_000, &BTreeSet::from([3, 99_997, 99_998, 99_999])).1 <= 85);
    }
}
