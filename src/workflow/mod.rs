//! One reduction, from a [`Config`] to [`Findings`], and the triage of a folder.
//!
//! `reduce.rs` has the steps in their order. Nothing here prints: the user is told through an `Observer`.

mod amber;
mod attempt;
mod baseline;
mod case_reducer;
mod clock;
mod config;
mod confirm;
mod explain;
mod files;
mod find_pass;
mod findings;
mod other_failures;
mod privacy;
mod reader;
mod reduce;
mod run_once;
mod session;
mod stage_links;
mod triage;

pub use baseline::scratch_name;
pub use clock::Clock;
pub use config::{Config, Running, Source, SubjectChoice, ValidatorChoice};
pub use confirm::LastRun;
pub use explain::{NamedLine, SourceLead};
pub use files::BEFORE_OUTPUT;
pub use findings::{Findings, Validity};
pub use reduce::reduce;
pub use run_once::{RunOutcome, SingleRun, run_once};
pub use session::Session;
pub use triage::{FailureGroup, TriageFolder, TriageReceiver, TriageSummary, triage};
