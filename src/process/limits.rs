//! What the processes of a run may use.

use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Limits {
    /// In bytes, for each process.
    pub memory: Option<u64>,
    /// For all processes together.
    pub processor_time: Option<Duration>,
}
