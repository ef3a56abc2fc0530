//! Regular expressions that are compiled once.

/// Declares a static pattern for text or, with `bytes` before its name, for bytes.
macro_rules! pattern {
    (bytes $name:ident, $source:expr) => {
        $crate::pattern::pattern!($name: regex::bytes::Regex = $source);
    };
    ($name:ident, $source:expr) => {
        $crate::pattern::pattern!($name: regex::Regex = $source);
    };
    ($name:ident: $kind:ty = $source:expr) => {
        static $name: std::sync::LazyLock<$kind> =
            std::sync::LazyLock::new(|| <$kind>::new($source).expect("the pattern is well formed"));
    };
}

pub(crate) use pattern;
