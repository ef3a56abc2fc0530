//! Cuts a module down to a chosen set of units, for the binary reduction.
//!
//! A unit is an entry point, an uncalled function, a construct (by its merge instruction), an unstructured branch, a
//! stretch of dead code (by its label), or an instruction in a block. Any set of units gives a module, since a
//! construct that is left out is straightened and not deleted.

mod links;
mod ports;
mod relevance;
mod unit;
mod units;

pub use relevance::{ids_named_in, link_scores, operation_of, pattern_of};
pub use unit::{Unit, place_of, serial_of};
pub use units::{CutStyle, Units};
