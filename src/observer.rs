//! How the workflow tells the user what is going on.

/// It is called from several threads.
pub trait Observer: Sync {
    /// Something starts that may take a while, such as "running the command on the input".
    fn step(&self, what: &str);

    fn progress(&self, status: Status);

    /// How many of a folder's files have been run, and how many of those fail.
    fn first_round(&self, done: usize, total: usize, failing: usize);

    /// Only for a user who wants to see everything.
    fn detail(&self, text: &str);

    fn tell(&self, text: &str);

    fn warn(&self, text: &str);
}

/// Where a reduction stands after a verdict.
#[derive(Clone, Copy)]
pub struct Status {
    pub pass: &'static str,
    pub input_bytes: usize,
    pub best_bytes: usize,
    pub runs: u64,
    /// The best test case is new.
    pub has_improved: bool,
}
