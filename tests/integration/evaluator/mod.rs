//! The evaluator, through `--run`, `--no-undefined` and `--wrong-result`.

mod agreement;
mod answers;
mod decorations;
mod images;
mod reductions;
mod search;
mod shaders;
mod subgroups;
mod undefined;
mod values;
