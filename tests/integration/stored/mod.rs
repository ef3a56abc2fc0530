//! What is kept from one start to the next.

mod resume;
mod triage;
