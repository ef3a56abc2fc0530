//! The best test case of a stored reduction, so that a resume never falls behind it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::input::TestCase;
use crate::output::replace;

pub struct BestFile(pub(super) PathBuf);

impl BestFile {
    pub fn write(&self, case: &TestCase) -> Result<()> {
        let modules: Vec<String> = case.modules().iter().map(|module| BASE64_STANDARD.encode(module)).collect();
        replace(&self.0, &serde_json::to_vec(&modules)?, false)
            .with_context(|| format!("cannot write to {}", self.0.display()))
    }
}

/// `start` with the modules of a stored file in place of its own.
pub(super) fn read(path: &Path, start: &TestCase) -> Option<TestCase> {
    let modules: Vec<String> = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    if modules.len() != start.modules().len() {
        return None;
    }
    let mut case = start.clone();
    for (index, module) in modules.iter().enumerate() {
        case = case.with_module(index, &BASE64_STANDARD.decode(module).ok()?);
    }
    Some(case)
}
