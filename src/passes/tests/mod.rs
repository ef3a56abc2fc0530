//! Tests of the moves, and of the repair step and the rules behind them.

mod examples;
mod fuzz;
mod helpers;
mod rules;
mod subsets;
