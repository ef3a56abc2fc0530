//! The tests that run the program or use the library from outside, in one binary so that it is linked once.

mod common;

mod anonymize;
mod checks;
mod commands;
mod damage;
mod drivers;
mod evaluator;
mod examples;
mod find_pass;
mod inputs;
mod launcher;
mod library;
mod limits;
mod manual;
mod messages;
mod processes;
mod reading;
mod reduction;
mod report;
mod resume;
mod rules;
mod sandbox;
mod several;
mod sites;
mod structure;
mod triage;
mod usage;
mod validity;
mod verdicts;
