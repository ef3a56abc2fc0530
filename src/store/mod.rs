//! The folder of `--state`, in format 3.
//!
//! Each question that was asked has a manifest, `v3-NAME.json`, and beside it files of the same name:
//!
//! - `v3-NAME.verdicts`: the verdicts of a reduction, as `ledger.rs` describes them.
//! - `v3-NAME.RULES.best`: its best modules under one set of rules, as `best.rs` describes them.
//! - `v3-NAME.triage`: what each module of a folder showed in the first round.
//!
//! `v3-VALIDATOR.validations` holds what one validator said of each module.

mod best;
mod folder;
mod journal;
mod ledger;
mod legacy;
mod manifest;
mod question;

pub use folder::{Resumed, State};
pub use journal::Journal;
pub use ledger::{CaseKey, Ledger, LedgerMark};
pub use question::{Limits, ModuleRules, Question, file_digests};
