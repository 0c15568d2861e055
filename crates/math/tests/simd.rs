//! The vector kernels against the scalar functions of the platform.

use posterity_core::ChainRng;
use posterity_math::simd::{self, Buffer, PackedMatrix};
use posterity_math::sums::ln_sum_exp;
use posterity_math::{Real, special, vectorize};
use rand::RngExt;

/// Ordinary arguments of every magnitude and both signs, mixed with the special ones.
fn arguments() -> Vec<f64> {
    let mut rng = ChainRng::new(1, 0);
    let mut values = vec![0.0, -0.0, 1.0, -1.0, 5e-324, 709.7, 709.8, -708.5, -745.0, -746.0];
    values.extend([f64::MAX, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
    for _ in 0..30_000 {
        let wide = 10f64.powf(rng.random_range(-300.0..300.0));
        values.extend([rng.random_range(-2.0..2.0), rng.random_range(-750.0..750.0), wide, -wide]);
    }
    values
}

fn assert_close(
    arguments: &[f64],
    results: &[f64],
    exact: fn(f64) -> f64,
    relative: f64,
    absolute: f64,
) {
    for (&x, &result) in arguments.iter().zip(results) {
        let exact = exact(x);
        let close =
            (result - exact).abs() <= relative * exact.abs() + absolute && exact.is_finite();
        assert!(
            close || result == exact || result.is_nan() && exact.is_nan(),
            "at {x:e}: {result:e}, not {exact:e}"
        );
    }
}

macro_rules! check {
    ($method:ident, $arguments:expr, $relative:expr, $absolute:expr) => {
        let arguments = $arguments;
        let mut results = vec![0.0; arguments.len()];
        vectorize!(s => simd::map(s, &arguments, &mut results, #[inline(always)] |x| x.$method()));
        assert_close(&arguments, &results, <f64 as Real>::$method, $relative, $absolute);
    };
}

#[test]
fn exp_and_logarithms_are_within_two_ulps() {
    check!(exp, arguments(), 2.0 * f64::EPSILON, 5e-324);
    check!(ln, arguments(), 2.0 * f64::EPSILON, 0.0);
    check!(ln_1p, arguments(), 2.0 * f64::EPSILON, 0.0);
}

#[test]
fn ln_gamma_matches_the_scalar_function() {
    check!(ln_gamma, arguments(), 1e-15, 2e-14);
}

#[test]
fn digamma_has_its_known_values() {
    let euler = std::f64::consts::EULER_GAMMA;
    let mut harmonic = 0.0;
    for n in 1..40 {
        assert!((special::digamma(f64::from(n)) - (harmonic - euler)).abs() < 1e-14);
        harmonic += 1.0 / f64::from(n);
    }
    assert!((special::digamma(0.5) + euler + 4f64.ln()).abs() < 1e-14);
}

#[test]
fn sums_of_exponentials_keep_their_limits() {
    let nothing = f64::NEG_INFINITY;
    assert!((ln_sum_exp(&[nothing, -1000.0, -1001.0]) + 999.686_738_312_482).abs() < 1e-10);
    assert_eq!(ln_sum_exp(&[nothing, nothing]), nothing);
    assert_eq!(nothing.ln_add_exp(nothing), nothing);
    assert_eq!(nothing.ln_add_exp(2.0), 2.0);
    assert!(ln_sum_exp(&[0.0, f64::NAN]).is_nan() && 0.0.ln_add_exp(f64::NAN).is_nan());
    assert_eq!(0.0.times_ln(0.0), 0.0);
}

#[test]
fn packed_products_equal_the_plain_sums() {
    for (rows, columns) in (1..50).zip((1..10).cycle()) {
        let entry = |i: usize, j: usize| (i * 7 + j * j) as f64;
        let matrix = PackedMatrix::from_fn(rows, columns, entry);
        let vector: Vec<f64> = (0..columns).map(|j| j as f64 - 2.0).collect();
        let (mut product, mut back) = (Buffer::zeros(rows), vec![0.0; columns]);
        vectorize!(s => {
            matrix.times(s, &vector, 0, product.packs_mut());
            matrix.transposed_times(s, product.packs(), 0, &mut back);
        });
        for i in 0..rows {
            assert_eq!(product[i], (0..columns).map(|j| entry(i, j) * vector[j]).sum::<f64>());
        }
        for (j, &value) in back.iter().enumerate() {
            assert_eq!(value, (0..rows).map(|i| entry(i, j) * product[i]).sum::<f64>());
        }
    }
}
