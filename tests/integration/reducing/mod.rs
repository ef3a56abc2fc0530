//! Whole reductions, and the rules that they obey.

mod reading;
mod reduction;
mod rules;
mod source;
mod validity;
