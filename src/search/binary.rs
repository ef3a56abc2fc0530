//! Binary reduction: bisect for the shortest prefix that is enough, keep its last unit, and go on before it.

use std::ops::Range;
use std::sync::Arc;

use super::tuning::TUNING;

/// A unit with its chance of being needed.
#[derive(Clone, Copy)]
pub struct Ranked<U> {
    pub unit: U,
    pub chance: f64,
}

/// What a binary reduction wants done next.
pub enum Bisection<U> {
    /// Try `chosen(window)`.
    Try {
        window: Range<usize>,
        chance: f64,
    },
    /// This unit is needed. Call `keep` with those of `rest` that are still in question.
    Found(U),
    Done,
}

#[derive(Clone)]
pub struct BinaryReduction<U> {
    /// In the order in which they were found.
    pub needed: Vec<U>,
    units: Arc<[U]>,
    /// For each prefix, the expected number of needed units in it.
    expected: Arc<[f64]>,
    /// The prefixes shorter than `low` are known not to be enough, and that of length `high` is.
    low: usize,
    high: usize,
    /// The units before this one are known not to be needed.
    start: usize,
    /// Dropping the start of the prefix may still work.
    seems_clustered: bool,
    /// How many prefixes were enough before the first that was not.
    successes: i32,
}

impl<U: Copy> BinaryReduction<U> {
    /// All of the units together have to be enough.
    pub fn new(ranked: &[Ranked<U>]) -> Self {
        Self::resume(Vec::new(), ranked)
    }

    fn resume(needed: Vec<U>, ranked: &[Ranked<U>]) -> Self {
        let mut sum = 0.0;
        let mut expected = vec![sum];
        for suspect in ranked {
            sum -= (-suspect.chance.min(TUNING.surest_unit)).ln_1p();
            expected.push(sum);
        }
        Self {
            start: 0,
            seems_clustered: needed.is_empty(),
            needed,
            units: ranked.iter().map(|suspect| suspect.unit).collect(),
            expected: expected.into(),
            low: 0,
            high: ranked.len(),
            successes: 0,
        }
    }

    pub fn next(&self) -> Bisection<U> {
        if self.low == self.high {
            return if self.high == 0 { Bisection::Done } else { Bisection::Found(self.units[self.high - 1]) };
        }
        let in_doubt = self.high - self.low;
        let length = self.high - self.start;
        if self.seems_clustered && length > TUNING.many_units && 3 * in_doubt < length {
            let margin = in_doubt / 4 + 1;
            return Bisection::Try { window: self.low - margin..self.high, chance: TUNING.clustered };
        }
        let prefix = self.most_even_prefix();
        Bisection::Try { window: self.start..prefix, chance: self.chance(prefix) }
    }

    /// Of the prefixes in doubt, the one whose chance is nearest to a half.
    fn most_even_prefix(&self) -> usize {
        let (mut low, mut high) = (self.low, self.high - 1);
        while low < high {
            let middle = (low + high) / 2;
            if self.chance(middle) < 0.5 { low = middle + 1 } else { high = middle }
        }
        let shorter_is_nearer = low > self.low && 0.5 - self.chance(low - 1) < self.chance(low) - 0.5;
        if shorter_is_nearer { low - 1 } else { low }
    }

    /// The chance that a prefix is enough, given the verdicts so far.
    fn chance(&self, prefix: usize) -> f64 {
        // A run of successes shows that the prior sees too many needed units, so the steps double.
        let trust = 0.5_f64.powi((self.successes - 1).clamp(0, 40));
        let misses_some = |prefix: usize| -((self.expected[prefix] - self.expected[self.high]) * trust).exp_m1();
        let evidence = if self.low > 0 {
            misses_some(self.low - 1)
        } else if self.needed.is_empty() {
            misses_some(0) / (1.0 - TUNING.needs_no_unit)
        } else {
            1.0
        };
        if evidence > 0.0 { 1.0 - misses_some(prefix) / evidence } else { 0.5 }
    }

    pub fn record(&mut self, window: Range<usize>, is_enough: bool) {
        if is_enough {
            (self.start, self.high) = (window.start, window.end);
            if self.low == 0 {
                self.successes += 1;
            }
        } else if window.start > self.start {
            self.seems_clustered = false;
        } else {
            self.low = window.end + 1;
        }
    }

    pub fn chosen(&self, window: Range<usize>) -> impl Iterator<Item = U> {
        self.needed.iter().chain(&self.units[window]).copied()
    }

    /// The smallest set that is known to be enough.
    pub fn enough(&self) -> impl Iterator<Item = U> {
        self.chosen(self.start..self.high)
    }

    /// The units before the one that was just found.
    pub fn rest(&self) -> &[U] {
        &self.units[self.start..self.high.saturating_sub(1)]
    }

    /// The units after the one that was just found, which are not needed.
    pub fn cleared(&self) -> &[U] {
        &self.units[self.high..]
    }

    /// Keeps the found unit, and goes on with a new ranking of the rest.
    pub fn keep(&mut self, found: U, ranked: &[Ranked<U>]) {
        self.needed.push(found);
        *self = Self::resume(std::mem::take(&mut self.needed), ranked);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    struct Searched {
        kept: BTreeSet<u32>,
        tries: usize,
    }

    fn evenly(units: &[u32]) -> Vec<Ranked<u32>> {
        let chance = 1.0 / units.len() as f64;
        units.iter().map(|unit| Ranked { unit: *unit, chance }).collect()
    }

    fn search(count: u32, wanted: &BTreeSet<u32>) -> Searched {
        let mut search = BinaryReduction::new(&evenly(&Vec::from_iter(0..count)));
        let mut tries = 0;
        loop {
            match search.next() {
                Bisection::Try { window, .. } => {
                    tries += 1;
                    search.record(window.clone(), wanted.is_subset(&search.chosen(window).collect()));
                }
                Bisection::Found(unit) => search.keep(unit, &evenly(search.rest())),
                Bisection::Done => return Searched { kept: search.enough().collect(), tries },
            }
        }
    }

    proptest! {
        #![proptest_config(crate::tests::seeded(100))]

        #[test]
        fn keeps_exactly_what_an_ideal_oracle_wants(
            count in prop_oneof![1..400_u32, 400..9000_u32],
            places in prop::collection::vec(any::<u32>(), 0..12),
        ) {
            let wanted = places.iter().map(|place| place % count).collect();
            prop_assert_eq!(search(count, &wanted).kept, wanted);
        }
    }

    #[test]
    fn a_few_units_cost_a_few_bisections() {
        assert!(search(100_000, &BTreeSet::from([70_001])).tries <= 24);
        assert!(search(100_000, &BTreeSet::from([3, 99_997, 99_998, 99_999])).tries <= 85);
    }
}
