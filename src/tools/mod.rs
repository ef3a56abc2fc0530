//! The user's own SPIRV-Tools: finding them, calling them, asking their versions.

pub mod assembler;
pub mod validator;
pub mod version;
