//! Tests of the evaluator's parts. Whole shaders are run in `tests/integration/evaluator`.

mod mutation;
mod ranges;

use proptest::test_runner::{Config, RngSeed};

/// `PROPTEST_CASES` overrides the number of cases.
fn seeded(cases: u32) -> Config {
    let usual = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_some() { usual } else { Config { cases, ..usual } }
}
