//! What is kept from one start to the next.

mod adding;
mod nothing_lost;
mod released;
mod resume;
mod triage;
mod wrong_results;
