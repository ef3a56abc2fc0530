//! How far one run of the command can be believed, and how many runs a verdict therefore takes.
//!
//! Nothing here starts a run itself: each function is given a closure that makes one.

use anyhow::Result;

use crate::engine::Verdict;

/// A flaky command gets so many tries that a module which has the failure is missed this rarely.
const ACCEPTED_MISS_CHANCE: f64 = 0.02;
/// The share of false yeses that the tests below are built to see through.
const FALSE_YES_RATE: f64 = 0.04;
/// A smaller module may fail less often than the input, so no more than this is asked of it.
const HIGHEST_DEMANDED_RATE: f64 = 0.5;
/// The input is run until it has failed this often.
const HITS_TO_MEASURE: u32 = 4;
/// After so many misses in a row the failure counts as gone. One that shows in a fifth of the runs misses that
/// often once in 800 times.
const MISSES_TO_GIVE_UP: u32 = 30;
/// A timeout is slow, so it counts as this many misses there.
const MISSES_PER_TIMEOUT: u32 = 10;

/// Near an edge, a yes takes this many hits in a row at first, and four times as many each time that was too few.
const FIRST_STREAK: u32 = 6;
/// A test case that has failed this often in a row counts as one that always does. One that fails in nine runs of ten
/// gets that far once in 70 times.
pub const STEADY_STREAK: u32 = 40;

/// The odds for "the module has the failure" at which a test of it ends.
struct Thresholds {
    accept: f64,
    reject: f64,
}

/// For a module that the result depends on.
const PROOF: Thresholds = Thresholds { accept: 10_000.0, reject: 0.01 };
/// For each yes of a command that has been caught in a false one. A later proof catches what slips through.
const CONFIRMATION: Thresholds = Thresholds { accept: 100.0, reject: 1.0 };

/// Runs on modules that have the failure, and how many of them showed it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    pub hits: u32,
    pub runs: u32,
}

impl Sample {
    pub fn misses(count: u32) -> Self {
        Self { hits: 0, runs: count }
    }

    fn count(&mut self, verdict: Verdict) {
        self.hits += u32::from(verdict.is_interesting());
        self.runs += 1;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Reliability {
    /// From `--retries`.
    fixed_tries: Option<u32>,
    /// The tries that the rate has asked for. They never go down, so that stored noes stay comparable.
    needed_tries: u32,
    sample: Sample,
    has_lied: bool,
    /// How many hits in a row a yes takes.
    streak: u32,
}

impl Reliability {
    pub fn new(retries: Option<u32>) -> Self {
        let fixed_tries = retries.map(|retries| retries.saturating_add(1));
        Self { fixed_tries, needed_tries: 1, sample: Sample::default(), has_lied: false, streak: 1 }
    }

    /// How often a module is run before it counts as not interesting.
    pub fn tries(&self) -> u32 {
        self.fixed_tries.unwrap_or(self.needed_tries)
    }

    pub fn has_fixed_tries(&self) -> bool {
        self.fixed_tries.is_some()
    }

    pub fn sample(&self) -> Sample {
        self.sample
    }

    pub fn is_flaky(&self) -> bool {
        self.sample.hits < self.sample.runs
    }

    /// Whether two yeses are proof enough. Several tries multiply the chance of a false one.
    pub fn is_steady(&self) -> bool {
        self.tries() == 1 && !self.has_lied && !self.is_flaky() && !self.is_near_edge()
    }

    pub fn is_near_edge(&self) -> bool {
        self.streak > 1
    }

    /// The input always fails, but smaller modules only now and then. Those are to count as noes, and their misses say
    /// nothing about the command.
    pub fn note_edge(&mut self) {
        let streak = if self.is_near_edge() { (4 * self.streak).min(STEADY_STREAK) } else { FIRST_STREAK };
        *self = Self { streak, fixed_tries: self.fixed_tries, ..Self::new(None) };
    }

    /// The input itself has missed, so a miss is no sign of an edge.
    pub fn note_flaky_input(&mut self, further_runs: Sample) {
        self.streak = 1;
        self.add(further_runs);
    }

    pub fn note_false_yes(&mut self) {
        self.has_lied = true;
    }

    /// The verdict on a candidate.
    pub fn verdict(&self, mut run: impl FnMut() -> Result<Verdict>) -> Result<Verdict> {
        let mut verdict = run()?;
        for _ in 1..self.tries() {
            if verdict.is_interesting() {
                break;
            }
            verdict = run()?;
        }
        for _ in 1..self.streak {
            if !verdict.is_interesting() {
                break;
            }
            verdict = run()?;
        }
        if verdict.is_interesting() && self.has_lied {
            let confirmed = self.weigh(Sample { hits: 1, runs: 1 }, &CONFIRMATION, run)?;
            return Ok(if confirmed.is_some() { Verdict::Interesting } else { Verdict::Passed });
        }
        Ok(verdict)
    }

    /// Takes the rate of the failure from runs on the input. Says whether it shows at all.
    pub fn measure(&mut self, mut run: impl FnMut() -> Result<Verdict>) -> Result<bool> {
        let patience = MISSES_TO_GIVE_UP.max(self.tries().saturating_mul(3));
        let (mut sample, mut misses_in_a_row) = (Sample::default(), 0);
        while sample.hits < HITS_TO_MEASURE && misses_in_a_row < patience {
            let verdict = run()?;
            sample.count(verdict);
            misses_in_a_row = match verdict {
                Verdict::Interesting => 0,
                Verdict::TimedOut => misses_in_a_row + MISSES_PER_TIMEOUT,
                Verdict::Passed | Verdict::OtherFailure => misses_in_a_row + 1,
            };
        }
        // A single hit may be a false yes.
        if sample.hits < 2 {
            return Ok(false);
        }
        self.add(sample);
        Ok(true)
    }

    /// Whether a module has the failure beyond doubt, given the runs on it `so_far` and as many more as that takes.
    pub fn prove(&mut self, so_far: Sample, run: impl FnMut() -> Result<Verdict>) -> Result<bool> {
        let Some(sample) = self.weigh(so_far, &PROOF, run)? else { return Ok(false) };
        self.add(sample);
        Ok(true)
    }

    fn rate(&self) -> f64 {
        if self.is_flaky() { f64::from(self.sample.hits) / f64::from(self.sample.runs) } else { 1.0 }
    }

    fn add(&mut self, sample: Sample) {
        self.sample = Sample { hits: self.sample.hits + sample.hits, runs: self.sample.runs + sample.runs };
        if self.is_flaky() {
            let tries = (ACCEPTED_MISS_CHANCE.ln() / (1.0 - self.rate()).ln()).ceil() as u32;
            self.needed_tries = self.needed_tries.max(tries).max(2);
        }
    }

    /// Wald's sequential test between "it fails at the command's rate" and "its yeses are false". Gives the runs if
    /// the first wins.
    fn weigh(
        &self,
        mut sample: Sample,
        thresholds: &Thresholds,
        mut run: impl FnMut() -> Result<Verdict>,
    ) -> Result<Option<Sample>> {
        let true_rate = self.rate().min(HIGHEST_DEMANDED_RATE);
        let false_rate = FALSE_YES_RATE.min(true_rate / 4.0);
        let weight_of_hit = (true_rate / false_rate).ln();
        let weight_of_miss = ((1.0 - true_rate) / (1.0 - false_rate)).ln();
        loop {
            let misses = sample.runs - sample.hits;
            let log_odds = f64::from(sample.hits) * weight_of_hit + f64::from(misses) * weight_of_miss;
            if log_odds >= thresholds.accept.ln() {
                return Ok(Some(sample));
            }
            if log_odds <= thresholds.reject.ln() {
                return Ok(None);
            }
            sample.count(run()?);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A command that says yes with this chance.
    fn command(random: &mut fastrand::Rng, chance: f64) -> impl FnMut() -> Result<Verdict> {
        move || Ok(if random.f64() < chance { Verdict::Interesting } else { Verdict::Passed })
    }

    /// In how many of 1,000 rechecks a module is proven, if it and the input say yes with these chances.
    fn proofs(input_chance: f64, module_chance: f64) -> usize {
        let mut random = fastrand::Rng::with_seed(1);
        let mut inquire = || {
            let mut reliability = Reliability::new(None);
            reliability.measure(command(&mut random, input_chance)).unwrap()
                && reliability.prove(Sample::misses(1), command(&mut random, module_chance)).unwrap()
        };
        (0..1000).filter(|_| inquire()).count()
    }

    #[test]
    fn a_flaky_failure_is_told_from_false_yeses() {
        assert_eq!(proofs(1.0, 1.0), 1000);
        assert!(proofs(0.2, 0.2) > 850);
        assert!(proofs(1.0, 0.4) > 900);
        assert_eq!(proofs(0.97, 0.03), 0);
        assert_eq!(proofs(0.0, 1.0), 0);
    }

    #[test]
    fn tries_follow_the_rate_unless_they_are_fixed() {
        let tries_at = |retries, hits, runs| {
            let mut reliability = Reliability::new(retries);
            reliability.add(Sample { hits, runs });
            reliability.tries()
        };
        assert_eq!([tries_at(None, 8, 8), tries_at(None, 99, 100), tries_at(None, 10, 50)], [1, 2, 18]);
        assert_eq!(tries_at(Some(3), 10, 50), 4);
    }

    #[test]
    fn after_a_false_yes_a_lone_yes_is_not_believed() {
        let mut reliability = Reliability::new(None);
        reliability.note_false_yes();
        let mut answers = [Verdict::Interesting].into_iter();
        let verdict = reliability.verdict(|| Ok(answers.next().unwrap_or(Verdict::Passed))).unwrap();
        assert_eq!(verdict, Verdict::Passed);
        assert_eq!(reliability.verdict(|| Ok(Verdict::Interesting)).unwrap(), Verdict::Interesting);
    }
}
