//! Runs a module on the processor, by the rules of the specification.
