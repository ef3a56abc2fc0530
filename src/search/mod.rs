//! Which subset to try next. Knows no SPIR-V and starts no process.

mod batches;
mod binary;
mod tuning;

pub use batches::{Batches, Prospect, Queue, Rated};
pub use binary::{BinaryReduction, Bisection, Suspect};
pub use tuning::TUNING;

/// Property tests draw the same cases every time, and write no file.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
