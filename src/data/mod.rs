//! What a shader is given to run on, and what it leaves behind.

mod buffers;
mod error;
mod fields;
mod generate;
mod image;
mod members;
mod options;
mod outputs;
mod place;
mod run_data;
mod settings;
#[cfg(test)]
mod tests;
mod texel;

pub use crate::analysis::interface::{Binding, SpecValue};
pub use buffers::{BUFFER_LIMIT_MIB, BufferData};
pub use error::DataError;
pub use image::ImageData;
pub use members::{Member, Members};
pub use options::DataOptions;
pub use outputs::{Allowed, Expected, FloatBounds, Outputs, Subgroups, padded_words};
pub use place::{Block, Place, Setting, number, type_name};
pub use run_data::{FIRST_PIXEL, RunData};
pub use texel::{TexelEncoding, TexelFormat};
