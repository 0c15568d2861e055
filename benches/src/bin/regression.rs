//! Ridge regression by evidence maximisation, from rows in memory, beside scikit-learn.

use ndarray::Array2;
use posterity_benches::{Case, Group, Python, Result, Suite, seconds_per_call};
use posterity_conjugate::{Hyperpriors, LinearData};
use rand::RngExt;

fn main() -> Result {
    let python = Python::with("scikit-learn", &["scikit-learn==1.10.*"])?;
    let mut suite = Suite::start();
    let untuned = [(500, 10), (1_000_000, 5), (5000, 300)].map(|size| (size, Group::Untuned));
    for ((rows, columns), group) in [((200_000, 50), Group::Headline)].into_iter().chain(untuned) {
        suite.case(&format!("{rows} × {columns}"), group, || {
            let mut rng = posterity_core::ChainRng::new(1, 0);
            let x = Array2::from_shape_fn((rows, columns), |_| rng.random_range(-1.0..1.0));
            let y: Vec<f64> =
                x.rows().into_iter().map(|row| row.sum() + rng.random::<f64>()).collect();
            let fit = || {
                let mut data = LinearData::with_intercept((0..columns).map(|j| format!("x{j}")));
                data.extend(x.view(), &y)?;
                data.ridge(Hyperpriors { noise: [1e-6; 2], coefficients: [1e-6; 2] })
            };
            let file = tempfile::NamedTempFile::new()?;
            let numbers =
                x.rows().into_iter().zip(&y).flat_map(|(row, y)| row.into_iter().chain([y]));
            std::fs::write(&file, numbers.flat_map(|x: &f64| x.to_ne_bytes()).collect::<Vec<_>>())?;
            let (peer, slope): (f64, f64) =
                python.call("bayesian_ridge.py", &(file.path(), columns))?;
            if (fit()?.posterior.mean()[1] - slope).abs() > 1e-5 {
                return Err("the two fits differ".into());
            }
            Ok(Case::cost("ms", 1e3 * seconds_per_call(fit)).peer("BayesianRidge", 1e3 * peer))
        })?;
    }
    suite.finish()
}
