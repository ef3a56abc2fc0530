//! The test cases that a reduction has accepted, so that it can look at one again, and go back.

use crate::input::TestCase;
use crate::store::{CaseKey, Ledger, LedgerMark};

/// A false yes, a vanished tool and a full disk all look like a row of noes. After so many, the test case that was
/// accepted last is run again.
pub const NOES_BEFORE_A_LOOK: usize = 20;

/// A test case that was the best for a while.
#[derive(Clone)]
pub struct Checkpoint {
    pub case: TestCase,
    /// How many yeses led up to it.
    yeses: usize,
    /// Its place among all checkpoints.
    number: usize,
    /// When it last showed the failure.
    pub mark: LedgerMark,
    /// It showed the failure when it was run again.
    is_confirmed: bool,
}

pub struct AcceptedHistory {
    /// The first is the start. To bound the memory, the older ones lie ever further apart.
    checkpoints: Vec<Checkpoint>,
    /// Every test case that got a yes, oldest first.
    yeses: Vec<CaseKey>,
    /// The last of those. It need not be the best, but the candidates that follow are made from it.
    latest: TestCase,
    latest_shown: LedgerMark,
    noes_before_a_look: usize,
    last_rejected: Option<TestCase>,
    /// The best test case at the time of the last no.
    before_last_no: Checkpoint,
}

impl AcceptedHistory {
    pub fn new(start: &TestCase, ledger: &Ledger) -> Self {
        let first = Checkpoint { case: start.clone(), yeses: 0, number: 0, mark: ledger.mark(), is_confirmed: true };
        Self {
            checkpoints: vec![first.clone()],
            yeses: Vec::new(),
            latest: start.clone(),
            latest_shown: ledger.mark(),
            noes_before_a_look: NOES_BEFORE_A_LOOK,
            last_rejected: None,
            before_last_no: first,
        }
    }

    pub fn note_yes(&mut self, case: &TestCase, ledger: &Ledger) {
        self.yeses.push(CaseKey::of(case));
        self.latest = case.clone();
        self.latest_shown = ledger.mark();
        self.noes_before_a_look = NOES_BEFORE_A_LOOK;
    }

    pub fn note_no(&mut self, case: &TestCase) {
        self.last_rejected = Some(case.clone());
        self.before_last_no = self.newest().clone();
    }

    pub fn note_best(&mut self, case: &TestCase, ledger: &Ledger) {
        let (number, yeses) = (self.newest().number + 1, self.yeses.len());
        self.checkpoints.push(Checkpoint {
            case: case.clone(),
            yeses,
            number,
            mark: ledger.mark(),
            is_confirmed: false,
        });
        // A number that is divisible by 2^k stays for 4 * 2^k steps.
        self.checkpoints.retain(|old| (number - old.number) >> old.number.trailing_zeros().min(30) < 4);
    }

    /// The test case to run again, if enough noes have come in since it last showed the failure.
    pub fn due_for_a_look(&self, ledger: &Ledger) -> Option<TestCase> {
        (ledger.count_since(self.latest_shown) >= self.noes_before_a_look).then(|| self.latest.clone())
    }

    /// The test case from `due_for_a_look` has shown the failure again.
    pub fn note_confirmed(&mut self, ledger: &Ledger) {
        self.latest_shown = ledger.mark();
        // Stored noes outlive the reduction, so the watch on those is never relaxed.
        if !ledger.is_lasting() {
            self.noes_before_a_look *= 2;
        }
        if let Some(newest) = self.checkpoints.last_mut().filter(|it| it.case.modules() == self.latest.modules()) {
            newest.is_confirmed = true;
            newest.mark = ledger.mark();
        }
    }

    pub fn is_confirmed(&self, case: &TestCase) -> bool {
        self.newest().is_confirmed && self.newest().case.modules() == case.modules()
    }

    /// The best test case that showed the failure twice: in a second run, or in a smaller one that was made from it.
    pub fn last_confirmed(&self) -> &Checkpoint {
        match &self.checkpoints[..] {
            [.., before, newest] if !newest.is_confirmed => before,
            _ => self.newest(),
        }
    }

    /// Newest first, down to the start.
    pub fn way_back(&self) -> impl Iterator<Item = &Checkpoint> {
        self.checkpoints.iter().rev()
    }

    pub fn yeses_after(&self, checkpoint: &Checkpoint) -> &[CaseKey] {
        &self.yeses[checkpoint.yeses..]
    }

    pub fn last_rejected(&self) -> Option<&TestCase> {
        self.last_rejected.as_ref()
    }

    pub fn before_last_no(&self) -> &Checkpoint {
        &self.before_last_no
    }

    fn newest(&self) -> &Checkpoint {
        self.checkpoints.last().expect("the start always stays")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::ByteOrder;

    #[test]
    fn a_long_trail_keeps_few_checkpoints_from_the_newest_to_the_start() {
        let case = |bytes: usize| TestCase::binary(vec![0; bytes], ByteOrder::Little);
        let ledger = Ledger::default();
        let mut history = AcceptedHistory::new(&case(1000), &ledger);
        for bytes in (0..1000).rev() {
            history.note_best(&case(bytes), &ledger);
        }
        let sizes: Vec<usize> = history.way_back().map(|checkpoint| checkpoint.case.bytes()).collect();
        assert!(sizes.starts_with(&[0, 1, 2, 3]) && sizes.ends_with(&[1000]) && sizes.len() < 25, "{sizes:?}");
    }
}
