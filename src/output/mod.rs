//! Writing files for the user: none is ever half written, nothing that we read or that the user wrote is replaced,
//! and what is to be shared is masked.

mod archive;
mod destination;
mod forms;
mod masking;
mod owned;
mod paths;
mod read_files;
mod saver;
mod whole;

pub use archive::CandidateArchive;
pub use destination::{Destination, print};
pub use forms::{Comments, Output, OutputForm, OutputVersion, numbered};
pub use masking::{MASK, Secrets, SecretsBuilder, is_credential};
pub use owned::{Content, FolderKind, FolderLock, InTheWay, NewFiles, OwnedFolder, file_digest};
pub use paths::{files_below, real_path};
pub use read_files::{ReadFiles, ReadRole};
pub use saver::Saver;
pub use whole::replace;
