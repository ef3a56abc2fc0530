//! `--vulkan` with no check: whatever goes wrong on the driver is the failure.

use anyhow::Result;

use super::crash::CrashCheck;
use super::same_error::SameErrorCheck;
use super::wrong_result::WrongResultCheck;
use crate::failure::symptom::{Check, Evidence, Learned, Validation};
use crate::process::Watch;

#[derive(Debug)]
pub struct AnyFailure(pub CrashCheck);

impl Check for AnyFailure {
    fn learn(&self, evidence: Evidence) -> Result<Learned> {
        if evidence.run.ending.is_success() {
            return WrongResultCheck.learn(evidence);
        }
        match self.0.learn(evidence)? {
            Ok(crash) => Ok(Ok(crash)),
            Err(_) => SameErrorCheck.learn(evidence),
        }
    }

    fn identity(&self, validation: &Validation) -> String {
        format!("{}, or any other failure", self.0.identity(validation))
    }

    fn watch(&self) -> Watch {
        self.0.watch()
    }
}
