use ndarray::array;
use posterity_core::rand::RngExt;
use posterity_core::{ChainRng, LogDensity, check_gradient};
use posterity_math::linalg::symmetric_eigen;
use posterity_nonparametric::gp::*;

use crate::oracles::sample;
use crate::{assert_near, kernel};

#[test]
fn the_periodic_kernel_is_positive_semidefinite_in_two_dimensions() {
    let periodic = kernel("periodic(variance=1, length=1, period=1)");
    let gram = periodic.gram(&array![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]).unwrap();
    gram.iter().for_each(|&entry| assert_near(entry, 1.0, 1e-15));
    let (eigenvalues, _) =
        symmetric_eigen(periodic.gram(&sample(60, 2, 1).0).unwrap().view()).unwrap();
    assert!(eigenvalues[0] > -1e-12);
}

#[derive(Debug)]
struct Bell;

impl Covariance for Bell {
    fn name(&self) -> &str {
        "bell"
    }

    fn hyperparameters(&self) -> Vec<(String, f64)> {
        vec![("width".into(), 1.0)]
    }

    fn value(&self, own: &[f64], a: &[f64], b: &[f64], gradient: &mut [f64]) -> f64 {
        let square = ((a[0] - b[0]) / own[0]).powi(2);
        gradient[0] = square * (-0.5 * square).exp();
        (-0.5 * square).exp()
    }
}

#[test]
fn a_custom_kernel_equals_the_built_in_one() {
    let (x, y) = sample(300, 2, 1);
    let mut own = Gp::new(custom(Bell).on([1]) * matern32().on([0])).evidence(&x, &y).unwrap();
    let mut built_in = Gp::new(rbf().on([1]) * matern32().on([0])).evidence(&x, &y).unwrap();
    assert_eq!(own.outputs()[1].name, "bell.width");
    let (point, [mut a, mut b]) = ([0.1, 0.3, -0.2, -1.0], [[0.0; 4]; 2]);
    let value = own.ln_evidence_and_gradient(&point, &mut a).unwrap();
    assert_near(value, built_in.ln_evidence_and_gradient(&point, &mut b).unwrap(), 1e-9);
    (0..4).for_each(|i| assert_near(a[i], b[i], 1e-9));
    assert!(own.fit_at(&[1.0; 4]).unwrap().save().is_err());
}

fn random_expression(rng: &mut ChainRng, depth: usize) -> String {
    const PARTS: &str = "rbf matern12 matern32 matern52 rational-quadratic periodic linear constant \
                         white rbf(length=shared) periodic(inputs=2) linear(length=[1,2])";
    if depth == 0 || rng.random_bool(0.3) {
        return PARTS.split(' ').nth(rng.random_range(0..12)).unwrap().into();
    }
    let operator = if rng.random() { '+' } else { '*' };
    format!(
        "({} {operator} {})",
        random_expression(rng, depth - 1),
        random_expression(rng, depth - 1)
    )
}

#[test]
fn random_kernels_have_the_gradient_of_their_evidence() {
    let (rng, (x, y)) = (&mut ChainRng::new(1, 0), sample(19, 2, 1));
    for round in 0..100 {
        let text = random_expression(rng, 3);
        let method = if round % 2 == 0 { Method::Dense } else { Method::Inducing(2) };
        let mut evidence = Gp::new(kernel(&text)).method(method).evidence(&x, &y).unwrap();
        let point: Vec<f64> = (0..evidence.dim()).map(|_| rng.random_range(-0.5..0.5)).collect();
        check_gradient(&mut evidence, &point).expect(&text);
    }
}

#[test]
fn the_parser_never_panics_and_what_it_accepts_prints_and_parses_again() {
    const TOKENS: &str = "( ) ( ) + * , = [ ] rbf periodic linear length period inputs variance centre \
                          shared 0 1 2 -1 1e999 1e-320 nan 18446744073709551615 é \u{0} \u{301} ∞ . - _ \t";
    let tokens: Vec<&str> = TOKENS.split(' ').collect();
    let (rng, (x, y), mut accepted) = (&mut ChainRng::new(1, 0), sample(3, 2, 1), 0);
    for _ in 0..30_000 {
        let valid = random_expression(rng, 2);
        let mut pieces: Vec<&str> = valid.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
        for _ in 0..rng.random_range(0..4) {
            let (at, token) =
                (rng.random_range(0..pieces.len()), tokens[rng.random_range(0..tokens.len())]);
            pieces.splice(at..at + rng.random_range(0..2), [token]);
        }
        if let Ok(parsed) = pieces.concat().parse::<Kernel>() {
            assert_eq!(kernel(&parsed.to_string()).to_string(), parsed.to_string());
            accepted += usize::from(Gp::new(parsed).evidence(&x, &y).is_ok());
        }
    }
    assert!((5000..25_000).contains(&accepted), "{accepted}");
}

#[test]
fn faults_in_an_expression_are_named_and_its_size_is_limited() {
    let fault = |text: &str| text.parse::<Kernel>().unwrap_err().to_string();
    assert!(fault("rbf + matern").contains("character 7") && fault("matern").contains("matern52"));
    assert!(fault("rbf(period=2)").contains("not `period`"));
    assert!(fault("rbf(length=1, length=2)").contains("twice"));
    assert!(fault("(rbf").contains("expected `)`") && fault("rbf rbf").contains("expected `+`"));
    let nested = |depth| format!("{}rbf{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(kernel(&nested(Kernel::MAX_DEPTH)).to_string(), "rbf");
    assert!(fault(&nested(1_000_000)).contains("more than 16 deep"));
    assert!(fault(&("rbf + ".repeat(1_000_000) + "rbf")).contains("more than 64 parts"));

    let unfit =
        |text: &str| Gp::new(kernel(text)).fit(&[1.0, 2.0], &[1.0, 2.0]).unwrap_err().to_string();
    assert!(unfit("rbf + rbf(length=-1)").contains("rbf#2.length[1] is -1,"));
    assert!(
        unfit("rbf(length=[1, 2])").contains("2 values")
            && unfit("rbf(inputs=2)").contains("1 inputs")
    );
}
