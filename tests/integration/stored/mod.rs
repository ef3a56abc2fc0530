//! What is kept from one start to the next.

mod released;
mod resume;
mod triage;
