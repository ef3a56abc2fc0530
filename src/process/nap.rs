//! How often waiting code looks at its cancel flag.

use std::time::Duration;

/// How long to block before looking at a cancel flag again. It grows with the wait, so that a
/// long run costs few wake-ups and a cancelled one wastes only a small share of its time.
pub fn nap(waited: Duration) -> Duration {
    (waited / 16).clamp(Duration::from_millis(15), Duration::from_millis(100))
}
