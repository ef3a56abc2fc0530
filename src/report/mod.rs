//! The bundle for a bug tracker: the module, a script that shows the failure, and a report to paste.

mod audience;
mod bundle;
mod content;
mod driver_variables;
mod folder;
mod layout;
mod markdown;
mod packing;
mod publish;
mod repro;
mod repro_cmd;
mod text;
mod triage;
mod trial;

pub use folder::BundleFolder;
pub use publish::publish;
pub use triage::triage_markdown;
