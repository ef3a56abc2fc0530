//! Regular expressions that are compiled once.

macro_rules! pattern {
    ($name:ident, $source:expr) => {
        static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is well formed"));
    };
}
pub(crate) use pattern;
