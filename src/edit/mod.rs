//! Edits as data, applying a set of them, and the one repair step.

mod constructs;
mod damage;
mod declarations;
mod draft;
mod finish;
mod moves;
mod plain_errors;
mod plan;
mod repair;
mod rules;
mod site;
mod traced;

pub use damage::{Substitutes, Tidying};
pub use draft::Draft;
pub use moves::{Edit, Make, Move, Risk};
pub use plain_errors::has_plain_error;
#[cfg(test)]
pub use rules::Violation;
pub use rules::{KeptInterface, Restrictions, Rules};
pub use site::{Choice, Resizing, Site};
