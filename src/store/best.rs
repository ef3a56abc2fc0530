//! The best test case of a stored reduction, so that a resume never falls behind it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::input::TestCase;
use crate::module::Origin;
use crate::output::replace;

/// A JSON list with one string for each module: its bytes in base64 and, where they are known, a space and the origins
/// of its instructions. Those lead to the source lines even if a resumed search never gets this far again.
pub struct BestFile(pub(super) PathBuf);

impl BestFile {
    pub fn write(&self, case: &TestCase) -> Result<()> {
        let mut stored = Vec::new();
        for (index, module) in case.modules().iter().enumerate() {
            let mut text = BASE64_STANDARD.encode(module);
            if let Some(origins) = case.origins(index) {
                text = format!("{text} {}", serde_json::to_string(origins)?);
            }
            stored.push(text);
        }
        replace(&self.0, &serde_json::to_vec(&stored)?, false)
            .with_context(|| format!("cannot write to {}", self.0.display()))
    }
}

/// `start` with the modules of a stored file in place of its own.
pub(super) fn read(path: &Path, start: &TestCase) -> Option<TestCase> {
    let stored: Vec<String> = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    if stored.len() != start.modules().len() {
        return None;
    }
    let mut case = start.clone();
    for (index, text) in stored.iter().enumerate() {
        let (module, origins) = text.split_once(' ').unwrap_or((text, ""));
        case = case.with_module(index, &BASE64_STANDARD.decode(module).ok()?);
        if let Ok(origins) = serde_json::from_str::<Vec<Origin>>(origins) {
            case = case.made_from(start, index, &origins);
        }
    }
    Some(case)
}
