//! Generated stages, which complete a pipeline around the user's.
//!
//! A partner writes every input of the stage after it, and reads every output of the stage before it, since a driver
//! deletes the code behind an output that nothing reads.

mod builder;
mod linkage;
mod probes;
mod stages;

pub use probes::{PROBED, subgroup_probe, vertex_recorder};
pub use stages::{MAX_PATCH_VERTICES, PATCH_VERTICES, Partner};
