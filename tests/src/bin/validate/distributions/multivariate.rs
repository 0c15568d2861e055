//! Draws of `p` must give its mean, entropy and divergence from `q`, and `q / p` a mean of one.

use std::borrow::Borrow;

use ndarray::{Array2, array};
use posterity_core::{ChainRng, Error, Result};
use posterity_distributions::*;
use posterity_validate::Checks;
use rand::RngExt;

fn rows(draws: &[impl Borrow<[f64]>]) -> Array2<f64> {
    Array2::from_shape_fn((draws.len(), draws[0].borrow().len()), |(i, j)| draws[i].borrow()[j])
}

/// Twice the fit's gain over the truth is chi-squared, with at most eleven degrees of freedom here.
fn check_gain(gain: f64) -> Result<()> {
    if (0.0..25.0).contains(&gain) {
        Ok(())
    } else {
        Err(Error::out_of_range("the gain", gain, "0 to 25"))
    }
}

pub fn checks(checks: &mut Checks) {
    all(checks).expect("the parameters are valid");
}

fn all(checks: &mut Checks) -> Result<()> {
    macro_rules! suite {
        ($family:ident $p:tt $q:tt, |$d:ident, $x:ident| $ln:expr, $first:expr => $mean:expr, |$all:ident| $fit:tt $(, $kl:ident)?) => {{
            let (p, q, name) = ($family::new $p?, $family::new $q?, stringify!($family));
            let $d = &p;
            let exact = [("mean", $mean), ("entropy", p.entropy()), ("ratio", 1.0) $(, ("KL", p.$kl(&q)))?];
            let stored = serde_json::to_value(&p).and_then(serde_json::from_value::<$family>).ok();
            let truth = stored.filter(|stored| *stored == p);
            checks.holds(&format!("{name}: storage and fit"), move || {
                let truth = truth.ok_or_else(|| Error::Invalid("it changed in storage".into()))?;
                let mut rng = ChainRng::new(1, 0);
                let $all: Vec<_> = (0..1000).map(|_| rng.sample(&truth)).collect();
                let fitted = $family::fit $fit?;
                let total = |$d: &$family| $all.iter().map(|$x| $ln).sum::<Result<f64>>();
                check_gain(total(&fitted)? - total(&truth)?)
            });
            checks.means(&format!("{name}: draws"), exact, 100_000, move |rng, values| {
                let $x = &rng.sample(&p);
                let ln = |$d: &$family| $ln;
                let (own, other) = (ln(&p)?, ln(&q)?);
                values.copy_from_slice(&[$first, -own, (other - own).exp(), own - other][..values.len()]);
                Ok(())
            });
        }};
    }
    let wide = array![[2.0, 0.5, 0.1], [0.5, 1.0, -0.3], [0.1, -0.3, 3.0]];
    let near = array![[1.9, 0.4, 0.0], [0.4, 0.9, -0.2], [0.0, -0.2, 2.9]];
    let (a, b, here, there) = (wide.view(), near.view(), [1.0, 2.0, 3.0], [1.2, 2.1, 3.4]);
    suite!(Dirichlet ([0.6, 2.0, 3.0]) ([0.8, 2.1, 3.4]), |d, x| d.ln_density(x), x[0] => d.mean()[0], |all| (rows(&all).view()), kl_divergence);
    suite!(Multinomial (9.0, [0.2, 0.3, 0.5]) (9.0, [0.25, 0.3, 0.45]), |d, x| d.ln_density(x), x[2] => d.mean()[2], |all| (rows(&all).view()), kl_divergence);
    suite!(DirichletMultinomial (9.0, here) (9.0, there), |d, x| d.ln_density(x), x[0] * x[1] => d.covariance()[[0, 1]] + 4.5, |all| (rows(&all).view()));
    suite!(NormalGamma (1.0, 2.0, 3.0, 4.0) (1.1, 2.5, 3.3, 4.6), |d, x| d.ln_density(x), x[1] => d.marginals().1.mean().unwrap_or_default(), |all| (&rows(&all).column(0).to_vec(), &rows(&all).column(1).to_vec()), kl_divergence);
    suite!(MultivariateNormal (here, a) (there, b), |d, x| d.ln_density(x), x[0] * x[1] => d.covariance()[[0, 1]] + 2.0, |all| (rows(&all).view()), kl_divergence);
    suite!(MultivariateT (7.0, here, a) (9.0, there, b), |d, x| d.ln_density(x), x[0] * x[1] => d.scale()[[0, 1]] * 1.4 + 2.0, |all| (rows(&all).view()));
    suite!(Wishart (5.0, a) (5.4, b), |d, x| d.ln_density(x.view()), (x[[0, 1]] - 2.5).powi(2) => d.variance()[[0, 1]], |all| (&all), kl_divergence);
    suite!(InverseWishart (14.0, a) (14.4, b), |d, x| d.ln_density(x.view()), (x[[0, 1]] - 0.05).powi(2) => d.variance().unwrap_or_default()[[0, 1]], |all| (&all), kl_divergence);
    suite!(Lkj (4, 1.5) (4, 2.0), |d, x| d.ln_density(x.view()), x[[3, 2]].powi(2) => d.variance(), |all| (&all), kl_divergence);
    suite!(NormalInverseWishart (here, 2.0, 9.0, a) ([1.05, 2.0, 3.1], 2.2, 9.3, b), |d, x| d.ln_density(x.mean(), x.covariance().view()), x.mean()[0] => d.location()[0], |all| (&all), kl_divergence);
    Ok(())
}
