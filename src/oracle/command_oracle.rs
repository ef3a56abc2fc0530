//! The oracle of the command line: the gate, the command and the stored verdicts, put together.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};

use super::gate::Gate;
use super::state::State;
use super::tester::Tester;
use super::{Oracle, Validity};
use crate::cancel::Cancel;

pub struct CommandOracle<'a> {
    pub tester: &'a Tester<'a>,
    pub gate: Option<&'a Gate>,
    pub state: Option<State>,
    pub keeper: Option<&'a Keeper>,
    /// Raised by a signal to the reducer.
    pub interrupt: &'a Cancel,
}

impl Oracle for CommandOracle<'_> {
    type Error = anyhow::Error;

    fn validate(&self, module: &[u8], cancel: &Cancel) -> Result<Option<Validity>> {
        self.gate.map_or(Ok(Some(Validity::Valid)), |gate| gate.judge(module, cancel))
    }

    fn test(&self, module: &[u8], cancel: &Cancel) -> Result<Option<bool>> {
        if let Some(keeper) = &self.keeper {
            keeper.keep(&self.tester.invocation.order.apply(module))?;
        }
        let verdict = self.tester.verdict(module, cancel)?;
        // A scheduler that ends our job signals the script too, and what it then says must not last.
        if let (Some(state), Some(interesting), false) = (&self.state, verdict, self.interrupt.is_cancelled()) {
            state.record(module, interesting)?;
        }
        Ok(verdict)
    }

    fn recall(&self, module: &[u8]) -> Option<bool> {
        self.state.as_ref()?.recall(module)
    }
}

/// Keeps each tested candidate as `<prefix>0001.spv` and so on.
pub struct Keeper {
    prefix: OsString,
    /// Never overwritten, though it may well be a candidate kept by an earlier reduction.
    input: PathBuf,
    kept: AtomicU64,
}

impl Keeper {
    pub fn new(prefix: OsString, input: &Path) -> Result<Self> {
        let keeper = Self { prefix, input: input.to_owned(), kept: AtomicU64::new(0) };
        let first = std::path::absolute(keeper.path(1))?;
        let folder = first.parent().unwrap_or(&first);
        ensure!(folder.is_dir(), "there is no folder {}; create it, or change --temp-file-prefix", folder.display());
        Ok(keeper)
    }

    fn path(&self, number: u64) -> PathBuf {
        let mut name = self.prefix.clone();
        name.push(format!("{number:04}.spv"));
        name.into()
    }

    fn keep(&self, candidate: &[u8]) -> Result<()> {
        let path = self.path(self.kept.fetch_add(1, Ordering::Relaxed) + 1);
        if same_file::is_same_file(&path, &self.input).unwrap_or(false) {
            return self.keep(candidate);
        }
        fs::write(&path, candidate).with_context(|| format!("cannot keep a candidate as {}", path.display()))
    }
}
