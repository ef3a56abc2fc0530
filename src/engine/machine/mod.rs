//! The whole reduction as a pure state machine: a state and a verdict give the next state.
//!
//! It asks the gates as it goes, which are pure too. So the result does not depend on workers or timing, any state
//! can be cloned to look ahead, and replaying stored verdicts resumes a reduction.

mod base;
mod batch;
mod batching;
mod crowding;
mod cutting;
mod empty_shader;
mod lessons;
mod loss;
mod omissions;
mod phases;
mod presuming;
mod probe;
mod shuffling;
mod sweeping;
mod workshop;

pub use presuming::Machine;
pub use probe::{Note, Probe};
