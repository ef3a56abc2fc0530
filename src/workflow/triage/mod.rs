//! A folder of modules: each is run once, they are grouped by failure, and the smallest of each group is reduced.
//!
//! A triage adds to what earlier ones have left in its output folder.

mod cause;
mod earlier;
mod first_round;
mod folder;
mod keeping;
mod naming;
mod one_module;
mod progress;
mod receiver;
mod reductions;
mod result_folder;
mod steps;
mod summary;
mod workers;
mod wrong_results;

pub use folder::TriageFolder;
pub use receiver::TriageReceiver;
pub use steps::triage;
pub use summary::{FailureGroup, TriageSummary};
