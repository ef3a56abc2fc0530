//! Tests of the evaluator's parts. Whole shaders are run in `tests/integration/evaluator`.

mod mutation;
mod ranges;
