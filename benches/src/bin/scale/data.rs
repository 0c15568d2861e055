//! The simulated data of the suite.

use std::io::{BufWriter, Write};
use std::ops::Range;

use posterity::core::ChainRng;
use posterity::ndarray::Array2;
use posterity::prelude::*;
use posterity_benches::Result;
use rand::RngExt;
use rand_distr::StandardNormal;
use tempfile::NamedTempFile;

pub const COLUMNS: usize = 20;

/// A logistic regression on an intercept and correlated columns, whose rows drift.
pub fn logistic(rows: Range<usize>) -> posterity::Result<Model> {
    let mut rng = ChainRng::new(rows.start as u64, 0);
    let (mut x, mut y) = (Array2::ones((rows.len(), COLUMNS)), Vec::new());
    for (mut row, index) in x.rows_mut().into_iter().zip(rows) {
        let (mut value, mut logit) = (1e-6 * index as f64, -1.0);
        for j in 1..COLUMNS {
            value = 0.6 * value + rng.sample::<f64, _>(StandardNormal);
            row[j] = value;
            logit += 0.3 * (j as f64).sin() * value;
        }
        y.push(rng.random_bool(logit.sigmoid()));
    }
    Model::build(|m| {
        let slopes = m.params("slope", COLUMNS, normal(0.0, 2.5));
        m.observe("y", &y, bernoulli_logit(m.data(&x).dot(slopes)));
    })
}

/// A file with a response, three numbers and a factor.
pub fn file(rows: usize) -> Result<NamedTempFile> {
    let (file, mut rng) = (NamedTempFile::new()?, ChainRng::new(1, 0));
    let mut writer = BufWriter::new(file.reopen()?);
    writeln!(writer, "y,a,b,c,site")?;
    for row in 0..rows {
        let [a, b, c, noise] = [(); 4].map(|()| rng.random_range(0..100_000));
        let site = ["north", "south", "east", "west"][4 * row / rows];
        writeln!(writer, "{},{a},0.{b},{c}e-3,{site}", a + c + noise)?;
    }
    writer.flush()?;
    Ok(file)
}
