//! Whatever a driver may do to an expression, its result stays within the range.

use proptest::prelude::*;

use crate::evaluate::number::format::FloatFormat;
use crate::evaluate::number::functions::mix;
use crate::evaluate::number::real::Real;
use crate::evaluate::number::value::Value;
use crate::tests::seeded;

const SINGLE: FloatFormat = FloatFormat { width: 32, is_relaxed: false };

fn real(number: f32) -> Real {
    Real::read(Value::known(number.to_bits().into()), SINGLE)
}

/// As it comes out of one instruction and goes into the next.
fn stored(real: Real) -> Real {
    Real::read(real.write(0), SINGLE)
}

/// Floats of few and of many digits, of very different sizes, and often the same ones.
fn float() -> impl Strategy<Value = f32> {
    let whole = prop_oneof![-3..4, -100..100, -(1 << 24)..1 << 24];
    (whole, prop_oneof![Just(0), -30..30]).prop_map(|(whole, power)| whole as f32 * 2f32.powi(power))
}

/// One of the two floats around `exact`.
fn rounded(exact: f64, is_up: bool) -> f32 {
    let near = exact as f32;
    match f64::from(near).total_cmp(&exact) {
        std::cmp::Ordering::Less if is_up => near.next_up(),
        std::cmp::Ordering::Greater if !is_up => near.next_down(),
        _ => near,
    }
}

fn holds(range: Real, seen: f32) -> Result<(), TestCaseError> {
    prop_assert!(
        !range.is_unknown() && (range.low()..=range.high()).contains(&seen.into()),
        "{seen} is not in {range:?}"
    );
    Ok(())
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_sum_may_be_taken_in_any_order(
        (terms, shuffled) in prop::collection::vec(float(), 2..8).prop_flat_map(|terms| (Just(terms.clone()), Just(terms).prop_shuffle())),
        is_up: bool,
    ) {
        let range = terms.iter().map(|term| real(*term)).reduce(|sum, term| stored(sum + term)).unwrap();
        holds(range, shuffled.into_iter().reduce(|sum, term| rounded(f64::from(sum) + f64::from(term), is_up)).unwrap())?;
    }

    #[test]
    fn a_product_may_be_distributed_or_fused(a in float(), b in float(), c in float()) {
        let range = stored(stored(real(a) + real(b)) * real(c));
        for seen in [(a + b) * c, a * c + b * c, a.mul_add(c, b * c)] {
            holds(range, seen)?;
        }
    }

    #[test]
    fn a_part_of_a_product_may_leave_the_range(powers in [-100..100, -100..100, -100..100]) {
        let [a, b, c] = powers.map(|power: i32| 1.5 * 2f32.powi(power));
        let range = stored(stored(real(a) * real(b)) * real(c));
        let flushed = |part: f32| if part.is_subnormal() { 0.0 } else { part };
        for seen in [a * flushed(b * c), b * flushed(a * c)].into_iter().filter(|_| !range.is_unknown()) {
            holds(range, seen)?;
        }
    }

    #[test]
    fn a_term_may_move_across_a_comparison(a in float(), b in float(), c in float()) {
        let sum = stored(real(a) + real(b));
        let error = sum.comparison_error(real(c));
        if error == 0.0 || (sum.nearest - f64::from(c)).abs() > error {
            prop_assert_eq!([a < c - b, b < c - a], [sum.nearest < c.into(); 2]);
        }
    }

    #[test]
    fn a_mix_may_be_regrouped_with_a_sum(a in float(), b in float(), c in float()) {
        let range = stored(stored(mix(real(a), real(b), real(0.5))) + real(c));
        holds(range, a * 0.5 + (b * 0.5 + c))?;
        holds(range, (a + c) + (b - a) * 0.5)?;
    }

    #[test]
    fn a_quotient_may_come_from_a_coarse_reciprocal(a in float(), b in float().prop_filter("not zero", |b| *b != 0.0)) {
        let range = stored(real(a) / real(b));
        for reciprocal in [(1.0 / b).next_up().next_up(), (1.0 / b).next_down().next_down()] {
            holds(range, a * reciprocal)?;
        }
    }
}

#[test]
fn what_is_exact_in_every_order_stays_exact() {
    let sum = stored(stored(real(1.5) * real(-2.25)) + real(1000.0));
    assert!(sum.is_exact() && sum.nearest == 996.625);
    assert!(stored(real(0.1) - real(0.1)).is_exact());
    // In this order it is exact too, but not as 1e10 + (1 - 1e10).
    assert!(!stored(stored(real(1e10) - real(1e10)) + real(1.0)).is_exact());
}

#[test]
fn a_range_is_narrow() {
    assert!(stored(stored(real(0.1) * real(0.7)) + real(0.3)).error < 1e-7);
    assert!(stored(stored(real(1e20) * real(4.0)) * real(1e-20)).error < 1e-5);
}
