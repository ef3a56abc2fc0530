//! Each way of wrapping a module gives its words back, and each way of breaking one names the line.

mod assembly;
mod bytes;
mod fixtures;
mod mutation;
mod numbers;
mod text_mode;
mod whole_file;
