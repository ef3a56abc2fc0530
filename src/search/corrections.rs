//! Written by `bench/run fit`.

pub const CORRECTIONS: &[(&str, f64)] = &[];
