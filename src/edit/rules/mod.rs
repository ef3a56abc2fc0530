//! What the user has ruled out. The rules pick the stand-ins, tell a cut what it must leave, and refuse candidates.

mod check;
mod forbidden;
mod frozen;
mod lengths;
mod outline;
mod restrictions;
mod trace_cache;
mod undefined;

pub use check::Rules;
#[cfg(test)]
pub use restrictions::Violation;
pub use restrictions::{KeptInterface, Restrictions};
