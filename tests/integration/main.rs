//! The tests that run the program or use the library from outside, in one binary so that it is linked once.

#[cfg_attr(windows, allow(dead_code))]
mod common;

#[cfg(unix)]
mod drivers;
#[cfg(unix)]
mod evaluator;
#[cfg(unix)]
mod failures;
#[cfg(unix)]
mod input;
#[cfg(unix)]
mod library;
#[cfg(unix)]
mod project;
#[cfg(unix)]
mod reducing;
#[cfg(unix)]
mod report;
#[cfg(unix)]
mod running;
#[cfg(unix)]
mod stored;
#[cfg(windows)]
mod windows;

// Of the other topics, these files run on Windows too. Some of their helpers serve only the tests that need Unix.
#[cfg(windows)]
#[allow(dead_code, unused_imports)]
mod input {
    mod damage;
    mod forms;
    mod several;
}
#[cfg(windows)]
#[allow(dead_code, unused_imports)]
mod reducing {
    mod reduction;
}
#[cfg(windows)]
#[allow(dead_code)]
mod report {
    mod markers;
    mod own_files;
    mod receiving;
}
#[cfg(windows)]
#[allow(dead_code, unused_imports)]
mod stored {
    mod adding;
    mod resume;
    mod wrong_results;
}
