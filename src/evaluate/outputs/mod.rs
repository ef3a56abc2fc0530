//! What a run leaves behind, and comparing it.

pub mod bytes;
pub mod collect;
pub mod evaluation;
pub mod mismatch;
pub mod moved;
pub mod scalar;
