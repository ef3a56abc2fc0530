//! The evaluator, through `--run`, `--no-undefined` and `--wrong-result`.

mod agreement;
mod reductions;
mod shaders;
mod undefined;
mod values;
