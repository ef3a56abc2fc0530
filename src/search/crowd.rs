//! Which members of a crowd of like edits to try together.

use std::ops::Range;

/// The share of `count` members to try after `misses` shares have failed, or none if the crowd is to be given up.
///
/// The ends are left out, since the first and last links of a chain differ from the rest. If the others fail together,
/// a single one may be to blame, so each half of them gets a try. If both halves fail, most members would.
pub fn share_of_crowd(count: usize, misses: usize) -> Option<Range<usize>> {
    let end = count.div_ceil(8);
    let share = match misses {
        0 => end..count - end,
        1 => end..count / 2,
        2 => count / 2..count - end,
        _ => return None,
    };
    (!share.is_empty()).then_some(share)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_middle_is_tried_and_then_each_half_of_it() {
        let shares: Vec<_> = (0..5).map_while(|misses| share_of_crowd(80, misses)).collect();
        assert_eq!(shares, [10..70, 10..40, 40..70]);
    }

    #[test]
    fn a_crowd_that_is_all_ends_has_no_share() {
        assert!((0..=2).all(|count| share_of_crowd(count, 0).is_none()));
    }
}
