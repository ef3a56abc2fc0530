//! The best test case of a stored reduction, so that a resume never falls behind it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::input::TestCase;
use crate::module::Origin;
use crate::output::replace;

pub struct BestFile(pub(super) PathBuf);

#[derive(Serialize, Deserialize)]
struct StoredModule {
    base64: String,
    /// They lead to the source lines even if the resumed search never gets this far again.
    origins: Option<Vec<Origin>>,
}

impl BestFile {
    pub fn write(&self, case: &TestCase) -> Result<()> {
        let mut stored = Vec::new();
        for (index, module) in case.modules().iter().enumerate() {
            stored.push(StoredModule {
                base64: BASE64_STANDARD.encode(module),
                origins: case.origins(index).map(Vec::from),
            });
        }
        replace(&self.0, &serde_json::to_vec(&stored)?, false)
            .with_context(|| format!("cannot write to {}", self.0.display()))
    }
}

/// `start` with the modules of a stored file in place of its own.
pub(super) fn read(path: &Path, start: &TestCase) -> Option<TestCase> {
    let modules: Vec<StoredModule> = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    if modules.len() != start.modules().len() {
        return None;
    }
    let mut case = start.clone();
    for (index, StoredModule { base64, origins }) in modules.iter().enumerate() {
        case = case.with_module(index, &BASE64_STANDARD.decode(base64).ok()?);
        if let Some(origins) = origins {
            case = case.made_from(start, index, origins);
        }
    }
    Some(case)
}
