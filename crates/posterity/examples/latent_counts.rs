//! Counts whose log rate is a Gaussian process, sampled by NUTS.

use posterity::distributions::Poisson;
use posterity::nonparametric::gp::{Kernel, matern52};
use posterity::prelude::*;
use rand::RngExt;

fn main() -> posterity::Result<()> {
    let weeks: Vec<f64> = (0..40).map(f64::from).collect();
    let rates: Vec<f64> = weeks.iter().map(|week| (1.5 + (week / 5.0).sin()).exp()).collect();
    let rng = &mut posterity::core::ChainRng::new(1, 0);
    let counts = rates.iter().map(|&rate| Ok(rng.sample::<f64, _>(Poisson::new(rate)?)));
    let counts = counts.collect::<posterity::Result<Vec<f64>>>()?;

    let correlation = Kernel::from(matern52().variance(1.0).length(8.0)).gram(&weeks)?;
    let model = Model::build(|m| {
        let (level, sd) = (m.param("level", normal(0.0, 3.0)), m.param("sd", half_normal(1.0)));
        let scores = m.params("z", weeks.len(), normal(0.0, 1.0));
        let ln_rate = level + sd * m.data(&correlation).cholesky().dot(scores);
        m.derived("rate", ln_rate.exp());
        m.observe("count", &counts, poisson_log(ln_rate));
    })?;
    let fit = posterity::fit(&model).run()?;

    println!("week  count  true rate  90% interval");
    for week in (0..weeks.len()).step_by(3) {
        let rate = fit.summary().get(&format!("rate[{}]", week + 1))?;
        println!(
            "{week:4}  {:5}  {:9.1}  {:.1} to {:.1}",
            counts[week], rates[week], rate.q5, rate.q95
        );
    }
    Ok(())
}
