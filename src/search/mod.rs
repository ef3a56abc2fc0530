//! Which subset to try next. Knows no SPIR-V and starts no process.

mod batches;
mod binary;
mod corrections;
mod ranking;
mod refusals;
mod tuning;

pub use batches::{BatchHistory, EditPrior, Queue, Rated};
pub use binary::{BinaryReduction, Bisection};
pub use corrections::CORRECTIONS;
pub use ranking::{Ranking, UnitTraits};
pub use refusals::Refusals;
pub use tuning::TUNING;

/// The chance that a pass gives an edit, corrected by how its kind has done on the cases that were used for tuning.
pub fn corrected(kind: &str, chance: f64) -> f64 {
    let correction = CORRECTIONS.iter().find(|(name, _)| *name == kind);
    correction.map_or(chance, |(_, exponent)| chance.powf(exponent.powf(TUNING.corrections)))
}

/// The numbers below `count`, in an order whose every start is spread evenly among them. It begins with both ends.
pub fn spread_out(count: usize) -> impl Iterator<Item = usize> {
    let mut all: Vec<usize> = (0..count).collect();
    all.sort_by_key(|number| (*number != count - 1, number.reverse_bits()));
    all.into_iter()
}
