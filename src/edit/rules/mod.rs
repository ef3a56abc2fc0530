//! What the user has ruled out. The rules pick the stand-ins, tell a cut what it must leave, and refuse candidates.

mod breach;
mod frozen;
mod outline;
mod restrictions;
mod rulebook;
mod undefined;

pub use breach::Breach;
pub use restrictions::{KeptInterface, Limits, Restrictions};
pub use rulebook::Rules;
