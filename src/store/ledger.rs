//! Every verdict of a reduction, so that it can be replayed after a wrong one, or resumed from `--state`.
//!
//! On disk a verdict is `yes`, `no` or `other` (another failure), the last two followed by the tries that they took,
//! as in `no 1`. `void` takes an earlier verdict back.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::Result;

use super::journal::Journal;
use crate::engine::Verdict;
use crate::input::TestCase;
use crate::process::digest;
use crate::threads::lock;

/// Names a test case: the SHA-256 of its modules, one after the other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CaseKey(pub String);

impl CaseKey {
    pub fn of(case: &TestCase) -> Self {
        match case.modules() {
            [only] => Self(digest(only)),
            several => Self(digest(&several.concat())),
        }
    }
}

/// A moment in the life of a ledger.
#[derive(Clone, Copy, Debug, Default)]
pub struct LedgerMark(usize);

#[derive(Default)]
pub struct Ledger {
    book: Mutex<Book>,
    journal: Option<Journal>,
}

/// The verdicts that a new ledger takes over from another.
#[derive(Default)]
pub(super) struct EarlierVerdicts {
    entries: HashMap<CaseKey, Entry>,
    /// How many yeses were left out, to be asked again.
    pub stale_yeses: usize,
}

#[derive(Default)]
struct Book {
    entries: HashMap<CaseKey, Entry>,
    /// The verdicts that this process has recorded, oldest first.
    recorded: Vec<CaseKey>,
}

#[derive(Clone, Copy)]
struct Entry {
    verdict: Verdict,
    tries: u32,
}

impl EarlierVerdicts {
    pub fn read(path: &Path) -> Self {
        let mut earlier = Self::default();
        Journal::read(path, |key, value| earlier.take(key, value));
        earlier
    }

    /// Takes one record of a journal.
    pub fn take(&mut self, key: &str, value: &str) {
        let key = CaseKey(key.to_owned());
        if value == "void" {
            self.entries.remove(&key);
        } else if let Some(entry) = Entry::parse(value) {
            self.entries.insert(key, entry);
        }
    }

    /// For a check that has become stricter: its noes still stand.
    pub fn without_yeses(mut self) -> Self {
        let count = self.entries.len();
        self.entries.retain(|_, entry| !entry.verdict.is_interesting());
        Self { stale_yeses: self.stale_yeses + count - self.entries.len(), ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.stale_yeses == 0
    }

    pub fn to_journal(&self) -> Vec<u8> {
        let record = |(key, entry): (&CaseKey, &Entry)| Some(format!("{} {}\n", key.0, entry.to_value()?));
        self.entries.iter().filter_map(record).collect::<String>().into_bytes()
    }
}

impl Ledger {
    /// A ledger that lasts in `path`.
    pub(super) fn open(path: PathBuf) -> Result<Self> {
        let mut stored = EarlierVerdicts::default();
        let journal = Journal::open(path, |key, value| stored.take(key, value))?;
        Ok(Self { book: Mutex::new(Book { entries: stored.entries, recorded: Vec::new() }), journal: Some(journal) })
    }

    pub(super) fn count(&self) -> usize {
        self.book().entries.len()
    }

    pub fn is_lasting(&self) -> bool {
        self.journal.is_some()
    }

    /// A no counts only if it had as many `tries` as a verdict takes now.
    pub fn recall(&self, key: &CaseKey, tries: u32) -> Option<Verdict> {
        let entry = *self.book().entries.get(key)?;
        (entry.verdict.is_interesting() || entry.tries >= tries).then_some(entry.verdict)
    }

    pub fn record(&self, key: &CaseKey, verdict: Verdict, tries: u32) -> Result<()> {
        let mut book = self.book();
        book.entries.insert(key.clone(), Entry { verdict, tries });
        book.recorded.push(key.clone());
        Entry { verdict, tries }.to_value().map_or(Ok(()), |value| self.store(key, &value))
    }

    pub fn forget(&self, key: &CaseKey) -> Result<()> {
        let was_known = self.book().entries.remove(key).is_some();
        if was_known { self.store(key, "void") } else { Ok(()) }
    }

    pub fn mark(&self) -> LedgerMark {
        LedgerMark(self.book().recorded.len())
    }

    /// The number of verdicts that were recorded after `mark`.
    pub fn count_since(&self, mark: LedgerMark) -> usize {
        self.book().recorded.len() - mark.0
    }

    pub fn forget_since(&self, mark: LedgerMark) -> Result<()> {
        let keys = self.book().recorded[mark.0..].to_vec();
        keys.iter().try_for_each(|key| self.forget(key))
    }

    fn store(&self, key: &CaseKey, value: &str) -> Result<()> {
        self.journal.as_ref().map_or(Ok(()), |journal| journal.append(&key.0, value))
    }

    fn book(&self) -> MutexGuard<'_, Book> {
        lock(&self.book)
    }
}

impl Entry {
    fn parse(value: &str) -> Option<Self> {
        if value == "yes" {
            return Some(Self { verdict: Verdict::Interesting, tries: 1 });
        }
        let (verdict, tries) = match value.split_once(' ')? {
            ("no", tries) => (Verdict::Passed, tries),
            ("other", tries) => (Verdict::OtherFailure, tries),
            _ => return None,
        };
        Some(Self { verdict, tries: tries.parse().ok()? })
    }

    fn to_value(self) -> Option<String> {
        match self.verdict {
            Verdict::Interesting => Some("yes".to_owned()),
            Verdict::Passed => Some(format!("no {}", self.tries)),
            Verdict::OtherFailure => Some(format!("other {}", self.tries)),
            // The machine may only have been busy, so a later reduction asks again.
            Verdict::TimedOut => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn key(name: &str) -> CaseKey {
        CaseKey(digest(name.as_bytes()))
    }

    fn open(folder: &tempfile::TempDir) -> Ledger {
        Ledger::open(folder.path().join("new")).unwrap()
    }

    #[test]
    fn a_file_cut_anywhere_gives_no_wrong_verdict_and_takes_new_ones() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = open(&folder);
        ledger.record(&key("a"), Verdict::Interesting, 1).unwrap();
        ledger.record(&key("b"), Verdict::Passed, 1).unwrap();
        let whole = fs::read(folder.path().join("new")).unwrap();
        for length in 0..=whole.len() {
            fs::write(folder.path().join("new"), &whole[..length]).unwrap();
            open(&folder).record(&key("c"), Verdict::OtherFailure, 1).unwrap();
            let resumed = open(&folder);
            assert_eq!(resumed.recall(&key("a"), 1), (length >= 68).then_some(Verdict::Interesting));
            assert_eq!(resumed.recall(&key("b"), 1), (length >= whole.len() - 1).then_some(Verdict::Passed));
            assert_eq!(resumed.recall(&key("c"), 1), Some(Verdict::OtherFailure));
        }
    }

    #[test]
    fn timeouts_and_what_was_taken_back_do_not_last() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = open(&folder);
        ledger.record(&key("kept"), Verdict::Passed, 2).unwrap();
        ledger.record(&key("slow"), Verdict::TimedOut, 2).unwrap();
        let mark = ledger.mark();
        ledger.record(&key("outage"), Verdict::Passed, 2).unwrap();
        ledger.forget_since(mark).unwrap();
        let resumed = open(&folder);
        assert_eq!(resumed.count(), 1);
        assert_eq!([2, 3].map(|tries| resumed.recall(&key("kept"), tries)), [Some(Verdict::Passed), None]);
    }
}
