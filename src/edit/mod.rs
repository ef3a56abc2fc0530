//! Edits as data, applying a set of them, and the one repair step.

mod constructs;
mod damage;
mod declarations;
mod draft;
mod finish;
mod moves;
mod part;
mod plan;
mod repair;
mod rules;
mod site;
mod substitutes;
mod traced;

pub use damage::Tidying;
pub use draft::Draft;
pub use moves::{Edit, Make, Move, Risk};
#[cfg(test)]
pub use rules::Breach;
pub use rules::{KeptInterface, Restrictions, Rules};
pub use site::{Choice, Resizing, Site};
pub use substitutes::Substitutes;
