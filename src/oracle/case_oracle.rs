//! The oracle of the program: the command, its tries and the ledger, put together.

use anyhow::Result;

use super::reliability::Reliability;
use super::tester::Tester;
use crate::cancel::{Cancel, Cancelled};
use crate::engine::{Halt, Oracle, Verdict};
use crate::input::TestCase;
use crate::output::CandidateArchive;
use crate::store::{CaseKey, Ledger};

#[derive(Clone, Copy)]
pub struct CaseOracle<'a> {
    pub tester: &'a Tester<'a>,
    pub ledger: &'a Ledger,
    pub reliability: Reliability,
    pub archive: Option<&'a CandidateArchive>,
    /// Raised by a signal to the reducer.
    pub interrupt: &'a Cancel,
}

impl CaseOracle<'_> {
    fn recall(&self, case: &TestCase) -> Option<Verdict> {
        self.ledger.recall(&CaseKey::of(case), self.reliability.tries())
    }

    /// From the ledger, or else from a run.
    pub fn verdict(&self, case: &TestCase, cancel: &Cancel) -> Result<Verdict> {
        self.recall(case).map_or_else(|| self.test(case, cancel), Ok)
    }

    fn test(&self, case: &TestCase, cancel: &Cancel) -> Result<Verdict> {
        if let Some(archive) = self.archive {
            archive.keep(&case.files(cancel)?)?;
        }
        let verdict = self.reliability.verdict(|| self.tester.verdict(case, cancel))?;
        // A scheduler that ends our job signals the script too, and what it then says must not count.
        self.interrupt.check()?;
        self.ledger.record(&CaseKey::of(case), verdict, self.reliability.tries())?;
        Ok(verdict)
    }
}

/// The engine's view: it reduces the module at `index`, while the others of `case` stay as they are.
pub struct ModuleOracle<'a> {
    pub oracle: CaseOracle<'a>,
    pub case: &'a TestCase,
    pub index: usize,
}

impl Oracle for ModuleOracle<'_> {
    type Error = anyhow::Error;

    fn test(&self, module: &[u8], cancel: &Cancel) -> Result<Verdict, Halt<Self::Error>> {
        self.oracle.test(&self.case.with_module(self.index, module), cancel).map_err(into_halt)
    }

    fn recall(&self, module: &[u8]) -> Option<Verdict> {
        self.oracle.recall(&self.case.with_module(self.index, module))
    }
}

/// Tells the engine whether an error is only the answer to its own cancelling.
pub(super) fn into_halt(error: anyhow::Error) -> Halt<anyhow::Error> {
    if error.is::<Cancelled>() { Halt::Cancelled } else { Halt::Failed(error) }
}
