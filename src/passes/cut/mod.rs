//! Cuts a module down to a chosen set of units, for the binary reduction.
//!
//! A unit is an entry point, an uncalled function, a construct (by its merge instruction), an unstructured branch, a
//! stretch of dead code (by its label), or an instruction in a block. Any set of units gives a module, since a
//! construct that is left out is straightened and not deleted.

mod buffers;
mod definedness;
mod links;
mod relevance;
mod units;

pub use relevance::{ids_named_in, is_support, link_scores, operation_of, pattern_of};
pub use units::{CutStyle, Unit, Units, companions, place_of};
