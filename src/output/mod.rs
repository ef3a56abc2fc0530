//! Writing files for the user, so that none is ever half written and nothing that we read is replaced.

mod archive;
mod destination;
mod forms;
mod saver;

pub use archive::CandidateArchive;
pub use destination::{DRAFT_PREFIX, Destination, ReadFiles, print, real_path, replace};
pub use forms::{Comments, Output, OutputForm, OutputVersion, numbered};
pub use saver::Saver;
