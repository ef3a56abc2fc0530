//! One reduction, from a [`Config`] to [`Findings`], and the triage of a folder.
//!
//! `reduction.rs` has the steps in their order. Nothing here prints: the user is told through an [`Observer`].

mod amber;
mod best;
mod choice;
mod clock;
mod config;
mod course;
mod definedness;
mod destination;
mod driver;
mod find_pass;
mod findings;
mod first_run;
mod gates;
mod inquiry;
mod leg;
mod links;
mod observer;
mod optimizer;
mod other_failures;
mod output;
mod recipe;
mod reduction;
mod route;
mod run_once;
mod saver;
mod shrinker;
mod start;
mod store;
mod threads;
mod trail;
mod triage;
mod workbench;

pub use clock::Clock;
pub use config::{Config, DataChoice, Running, Source, Subject, ValidatorChoice};
pub use destination::{DRAFT_PREFIX, Destination, print, real_path};
pub use driver::{DESCRIBE_DEVICE, describe_device};
pub use findings::{Findings, LastRun, Validity};
pub use first_run::scratch_name;
pub use observer::{Observer, Standing};
pub use optimizer::Optimizer;
pub use output::OutputForm;
pub use reduction::reduce;
pub use run_once::{RunOutcome, SingleRun, run_once};
pub use triage::{FailureGroup, TriageReceiver, TriageSummary, UnreadableFile, triage};
pub use workbench::Workbench;
