//! A shader as a pipeline sees it: stages, descriptors, inputs and outputs.
