//! The verdict on a candidate: gates, runs, tries and stored verdicts.

mod case_oracle;
mod fingerprint;
mod gate;
mod invocation;
mod journal;
mod keeper;
mod ledger;
mod other_failures;
mod reliability;
mod state;
mod tester;

pub use case_oracle::{CaseOracle, ModuleOracle};
pub use fingerprint::{Dependencies, Fingerprint};
pub use gate::{Opening, ValidatorGate};
pub use invocation::{Invocation, MIN_DEFAULT_TIMEOUT, default_timeout};
pub use journal::Journal;
pub use keeper::Keeper;
pub use ledger::{CaseKey, Ledger, LedgerMark};
pub use other_failures::OtherFailure;
pub use reliability::{Reliability, Sample};
pub use state::StateFolder;
pub use tester::Tester;
