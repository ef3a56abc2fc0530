//! The whole reduction as a pure state machine: a state and a verdict give the next state.
//!
//! It asks the gates as it goes, which are pure too. So the result does not depend on workers or timing, any state
//! can be cloned to look ahead, and replaying stored verdicts resumes a reduction.

mod base;
mod batch;
mod batch_phase;
mod bulk;
mod cut_search;
mod empty_shader;
mod id_shuffles;
mod loss;
mod phases;
mod presuming;
mod probe;
mod removals;
mod state;
mod sweep;

pub use presuming::Machine;
pub use probe::{Admitted, Note, Probe};
