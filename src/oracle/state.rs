//! The folder of `--state`. Each file's name starts with the version of its format and a fingerprint of all that its
//! content depends on:
//!
//! - `v2-<fingerprint>.verdicts`: the verdicts of one setup, as `ledger.rs` describes them.
//! - `v2-<fingerprint>.validations`: what one validator said of each module.
//! - `v2-<fingerprint>.best`: the best modules so far, as a JSON array of base64.
//! - `v2-<fingerprint>.triage`: the failure of each module of a folder.
//! - `v1-<fingerprint>.verdicts`: `yes` or `no` for each module. It is read, and never changed.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::fingerprint::Fingerprint;
use super::ledger::Ledger;
use crate::input::TestCase;

const FORMAT_VERSION: u32 = 2;
const VERDICTS: &str = "verdicts";

pub struct StateFolder(PathBuf);

impl StateFolder {
    /// The folder has to exist.
    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn file(&self, fingerprint: &Fingerprint, extension: &str) -> PathBuf {
        self.0.join(format!("v{FORMAT_VERSION}-{fingerprint}.{extension}"))
    }

    /// Whether the folder holds verdicts, but only for other setups than the one with these two fingerprints.
    pub fn is_outdated(&self, setup: &Fingerprint, format_1: &Fingerprint) -> bool {
        let holds_verdicts = |entry: fs::DirEntry| entry.path().extension().is_some_and(|it| it == VERDICTS);
        !self.file(setup, VERDICTS).exists()
            && !self.format_1_file(format_1).exists()
            && fs::read_dir(&self.0).into_iter().flatten().flatten().any(holds_verdicts)
    }

    /// `tries` are those of `--retries`, which the old fingerprint covers.
    pub fn ledger(
        &self,
        setup: &Fingerprint,
        format_1: &Fingerprint,
        keeps_old_yeses: bool,
        tries: u32,
    ) -> Result<Ledger> {
        Ledger::open(self.file(setup, VERDICTS), &self.format_1_file(format_1), keeps_old_yeses, tries)
    }

    fn format_1_file(&self, fingerprint: &Fingerprint) -> PathBuf {
        self.0.join(format!("v1-{fingerprint}.{VERDICTS}"))
    }

    /// The content of a `.best` file.
    pub fn encode_best(case: &TestCase) -> Vec<u8> {
        let modules: Vec<String> = case.modules().iter().map(|module| BASE64_STANDARD.encode(module)).collect();
        serde_json::to_vec(&modules).expect("a list of strings")
    }

    /// `input` with the modules of a `.best` file in place of its own.
    pub fn decode_best(content: &[u8], input: &TestCase) -> Option<TestCase> {
        let modules: Vec<String> = serde_json::from_slice(content).ok()?;
        if modules.len() != input.modules().len() {
            return None;
        }
        let mut case = input.clone();
        for (index, module) in modules.iter().enumerate() {
            case = case.with_module(index, &BASE64_STANDARD.decode(module).ok()?);
        }
        Some(case)
    }
}
