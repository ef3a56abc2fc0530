//! Every verdict of a reduction, so that it can be replayed after a wrong one, or resumed from `--state`.
//!
//! On disk a verdict is `yes`, `no` or `other` (another failure), the last two followed by the tries that they took,
//! as in `no 1`. `void` takes an earlier verdict back.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::journal::Journal;
use crate::engine::Verdict;
use crate::input::TestCase;
use crate::process::digest;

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
    stored: StoredVerdicts,
}

/// What earlier reductions have left.
#[derive(Clone, Copy, Default)]
pub struct StoredVerdicts {
    pub verdicts: usize,
    /// Some of them were given under a laxer check, and are asked again.
    pub has_stale_yeses: bool,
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

impl Ledger {
    /// A ledger that lasts in `path`. It starts from the verdicts in `format_1`, a file of that format, but for the
    /// yeses if those are to be asked again.
    pub(super) fn open(path: PathBuf, format_1: &Path, keeps_old_yeses: bool, tries: u32) -> Result<Self> {
        let (mut entries, mut stale) = (HashMap::new(), Vec::new());
        Journal::read(format_1, |key, value| {
            let verdict = match value {
                "yes" if keeps_old_yeses => Verdict::Interesting,
                "yes" => return stale.push(CaseKey(key.to_owned())),
                "no" => Verdict::Passed,
                _ => return,
            };
            entries.insert(CaseKey(key.to_owned()), Entry { verdict, tries });
        });
        let journal = Journal::open(path, |key, value| {
            let key = CaseKey(key.to_owned());
            if value == "void" {
                entries.remove(&key);
            } else if let Some(entry) = parse_entry(value) {
                entries.insert(key, entry);
            }
        })?;
        stale.retain(|key| !entries.contains_key(key));
        let stored = StoredVerdicts { verdicts: entries.len() + stale.len(), has_stale_yeses: !stale.is_empty() };
        Ok(Self { stored, book: Mutex::new(Book { entries, recorded: Vec::new() }), journal: Some(journal) })
    }

    pub fn stored(&self) -> StoredVerdicts {
        self.stored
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
        match verdict {
            Verdict::Interesting => self.store(key, "yes"),
            Verdict::Passed => self.store(key, &format!("no {tries}")),
            Verdict::OtherFailure => self.store(key, &format!("other {tries}")),
            // The machine may only have been busy, so a later reduction asks again.
            Verdict::TimedOut => Ok(()),
        }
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
        self.book.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn parse_entry(value: &str) -> Option<Entry> {
    if value == "yes" {
        return Some(Entry { verdict: Verdict::Interesting, tries: 1 });
    }
    let (verdict, tries) = match value.split_once(' ')? {
        ("no", tries) => (Verdict::Passed, tries),
        ("other", tries) => (Verdict::OtherFailure, tries),
        _ => return None,
    };
    Some(Entry { verdict, tries: tries.parse().ok()? })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn key(name: &str) -> CaseKey {
        CaseKey(digest(name.as_bytes()))
    }

    fn open(folder: &tempfile::TempDir, keeps_old_yeses: bool) -> Ledger {
        Ledger::open(folder.path().join("new"), &folder.path().join("old"), keeps_old_yeses, 1).unwrap()
    }

    #[test]
    fn a_file_cut_anywhere_gives_no_wrong_verdict_and_takes_new_ones() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = open(&folder, true);
        ledger.record(&key("a"), Verdict::Interesting, 1).unwrap();
        ledger.record(&key("b"), Verdict::Passed, 1).unwrap();
        let whole = fs::read(folder.path().join("new")).unwrap();
        for length in 0..=whole.len() {
            fs::write(folder.path().join("new"), &whole[..length]).unwrap();
            open(&folder, true).record(&key("c"), Verdict::OtherFailure, 1).unwrap();
            let resumed = open(&folder, true);
            assert_eq!(resumed.recall(&key("a"), 1), (length >= 68).then_some(Verdict::Interesting));
            assert_eq!(resumed.recall(&key("b"), 1), (length >= whole.len() - 1).then_some(Verdict::Passed));
            assert_eq!(resumed.recall(&key("c"), 1), Some(Verdict::OtherFailure));
        }
    }

    #[test]
    fn timeouts_and_what_was_taken_back_do_not_last() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = open(&folder, true);
        ledger.record(&key("kept"), Verdict::Passed, 2).unwrap();
        ledger.record(&key("slow"), Verdict::TimedOut, 2).unwrap();
        let mark = ledger.mark();
        ledger.record(&key("outage"), Verdict::Passed, 2).unwrap();
        ledger.forget_since(mark).unwrap();
        let resumed = open(&folder, true);
        assert_eq!(resumed.stored().verdicts, 1);
        assert_eq!([2, 3].map(|tries| resumed.recall(&key("kept"), tries)), [Some(Verdict::Passed), None]);
    }

    #[test]
    fn the_first_format_keeps_its_noes_and_its_yeses_unless_the_check_is_stricter() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("old"), format!("{} yes\n{} no\n", key("a").0, key("b").0)).unwrap();
        let recalled = |ledger: Ledger| ["a", "b"].map(|name| ledger.recall(&key(name), 1));
        assert_eq!(recalled(open(&folder, true)), [Some(Verdict::Interesting), Some(Verdict::Passed)]);
        assert_eq!(recalled(open(&folder, false)), [None, Some(Verdict::Passed)]);
    }
}
