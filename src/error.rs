//! Why a reduction could not be done.

/// Why a reduction could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input does not start with a SPIR-V header.
    #[error("the input does not start with a SPIR-V header; give a compiled module")]
    NotSpirv,
    /// The oracle rejects the input itself.
    #[error("the input is not interesting; check the oracle on the unchanged module")]
    NotInteresting,
    /// A pass to skip has no such name.
    #[error("there is no pass named {0:?}; `spirv-shrink --list-passes` gives the names")]
    UnknownPass(String),
    /// The function to reduce is not in the module.
    #[error("the module has no function with id {0}; `spirv-dis --raw-id` shows the id of each OpFunction")]
    UnknownFunction(u32),
    /// A move that should keep the module valid did not, and the reduction was told to stop on that.
    #[error("pass {pass} made an invalid module, which is a bug in spirv-shrink; please report it: {message}")]
    #[non_exhaustive]
    InvalidCandidate {
        /// The pass at fault.
        pass: &'static str,
        /// What the validator said.
        message: String,
    },
    /// The worker threads could not be started.
    #[error("cannot start the worker threads ({0}); ask for fewer jobs")]
    Workers(String),
}
