//! The verdict on a candidate: the validator's gate, runs and tries.

mod case_oracle;
mod gate;
mod reliability;
mod tester;

pub use case_oracle::{CaseOracle, ModuleOracle};
pub use gate::{Opening, ValidatorGate};
pub use reliability::{Reliability, STEADY_STREAK, Sample};
pub use tester::{MIN_DEFAULT_TIMEOUT, OtherFailure, Tester, default_timeout};
