//! What a shader is given to run on, and what it leaves behind.

mod error;
mod generate;
mod options;
mod outputs;
mod run_data;
#[cfg(test)]
mod tests;
mod texel;

pub use crate::analysis::interface::{Binding, SpecValue};
pub use error::DataError;
pub use options::DataOptions;
pub use outputs::{Allowed, Expected, Outputs, padded_words};
pub use run_data::{BufferData, FIRST_PIXEL, RunData};
pub use texel::{TexelEncoding, TexelFormat};
