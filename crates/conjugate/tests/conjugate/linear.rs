use ndarray::{Array2, array, s};

use super::*;

#[test]
fn c16_normal_inverse_wishart_at_any_offset() -> Result<()> {
    for at in [0.0, 1e6] {
        let prior =
            d::NormalInverseWishart::new([at; 2], 2.0, 4.0, array![[2.0, 0.5], [0.5, 1.0]].view())?;
        let (mut posterior, mut chain) = (Posterior::new(NormalInverseWishart::new(prior))?, 0.0);
        for point in [[1.0, 2.0], [3.0, 1.0], [2.0, 4.0]].map(|point| point.map(|x| x + at)) {
            chain += d::Multivariate::ln_density(&posterior.predictive()?, &point)?;
            posterior.add(&point)?;
        }
        let after = posterior.distribution()?;
        close(after.location(), &[at + 1.2, at + 1.4], 1e-10);
        close(&[after.weight(), after.covariance().degrees()], &[5.0, 7.0], 1e-10);
        close(&after.covariance().scale(), &[8.8, 5.1, 5.1, 12.2], 1e-10);
        close(&[posterior.ln_evidence()?, chain], &[-16.6120087108369; 2], 1e-10);
    }
    Ok(())
}

#[test]
fn c17_more_columns_than_rows() -> Result<()> {
    let mut data = LinearData::without_intercept(["a", "b", "c"]);
    data.extend(array![[1.0, 2.0, 0.0], [0.0, 1.0, 1.0]].view(), &[1.0, 2.0])?;
    let fit =
        data.known_noise(0.5, Some(&d::MultivariateNormal::new([0.0; 3], Array2::eye(3).view())?))?;
    close(&fit.mean(), &[-0.224, 0.64, 1.088], 1e-10);
    close(
        &fit.covariance().unwrap(),
        &[0.712, -0.32, 0.256, -0.32, 0.2, -0.16, 0.256, -0.16, 0.328],
        1e-10,
    );
    close(
        &[fit.ln_evidence()?, fit.line(&[2.0, -1.0, 1.0])?.variance().unwrap()],
        &[-3.84173957394061, 6.0],
        1e-10,
    );
    Ok(())
}

#[test]
fn longley_matches_nist_whole_and_in_stored_shards() -> Result<()> {
    let lines = include_str!("../../../../docs/data/longley.csv").lines().skip(1);
    let numbers = lines.flat_map(|line| line.split(',')).map(|x| x.parse().unwrap()).collect();
    let table = Array2::from_shape_vec((16, 7), numbers).unwrap();
    let of = |rows: std::ops::Range<usize>| {
        let mut data = LinearData::with_intercept(["a", "b", "c", "d", "e", "f"]);
        data.extend(table.slice(s![rows.clone(), 1..]), &table.slice(s![rows, 0]).to_vec())
            .map(|()| data)
    };
    let mut merged = of(9..16)?;
    merged.merge(&serde_json::from_value(serde_json::to_value(of(0..9)?).unwrap()).unwrap())?;
    let certified = [
        -3482258.63460,
        15.0618722714,
        -0.0358191792926,
        -2.02022980382,
        -1.03322686717,
        -0.0511041056536,
        1829.15146461,
    ];
    close(&of(0..16)?.least_squares()?.coefficients, &certified, 1e-11);
    close(&merged.reference()?.mean(), &certified, 1e-10);
    Ok(())
}

fn waves(rows: u32) -> impl Iterator<Item = ([f64; 3], f64)> {
    (1..=rows).map(f64::from).map(|i| {
        let x = [1.0, 2.0, 3.0].map(|k| (i * i * k).sin());
        (x, 1.0 + 2.0 * x[0] - 0.5 * x[1] + (i * i * i).cos())
    })
}

#[test]
fn predictives_multiply_to_the_evidence() -> Result<()> {
    let prior = d::MultivariateNormal::new([0.5, 1.0, -1.0, 0.2], (Array2::eye(4) + 0.4).view())?;
    let variance = d::InverseGamma::new(2.5, 1.7)?;
    let (mut data, mut chains) = (LinearData::with_intercept(["a", "b", "c"]), [0.0; 2]);
    let fits = |data: &LinearData| {
        Ok::<_, Error>([
            data.known_noise(0.7, Some(&prior))?,
            data.unknown_noise(&prior, variance)?,
        ])
    };
    for (x, y) in waves(150) {
        for (chain, fit) in chains.iter_mut().zip(fits(&data)?) {
            *chain += fit.predictive(&x)?.ln_density(y);
        }
        data.add(&x, y)?;
    }
    let [known, unknown] = fits(&data)?;
    close(&chains, &[known.ln_evidence()?, unknown.ln_evidence()?], 1e-12);
    let (noise, (mean, sd)) = (unknown.noise_variance()?, unknown.noise_sd_moments());
    close(
        &[mean, sd * sd],
        &[noise.expectation(&f64::sqrt), noise.mean().unwrap() - mean * mean],
        1e-10,
    );
    Ok(())
}

/// The values come from tests/reference/regression.py.
#[test]
fn evidence_maximisation_matches_scikit_learn() -> Result<()> {
    let mut data = LinearData::with_intercept(["a", "b", "c"]);
    waves(40).try_for_each(|(x, y)| data.add(&x, y))?;
    let hyperpriors = Hyperpriors { noise: [1e-6; 2], coefficients: [1e-6; 2] };
    let all = |tuned: Tuned| [tuned.posterior.mean(), vec![tuned.noise_sd]].concat();
    close(
        &all(data.ridge(hyperpriors)?),
        &[
            0.9895934978655443,
            1.7461716711140913,
            -0.3292273059494536,
            -0.08133447489588375,
            0.6637466132592887,
        ],
        1e-8,
    );
    close(
        &all(data.ard(hyperpriors)?)[..3],
        &[1.0095233155067307, 1.7719649845188485, -0.277764064020373],
        1e-3,
    );
    Ok(())
}

#[test]
fn dependent_columns_are_named() -> Result<()> {
    let mut data = LinearData::with_intercept(["a", "b", "c", "total"]);
    waves(20).try_for_each(|([a, b, c], y)| data.add(&[a, b, c, a + c], y))?;
    let error = data.reference().unwrap_err().to_string();
    assert!(error.contains("`total` is a linear function of `a`, `c`"), "{error}");
    let error = data.extend(array![[0.0, f64::NAN, 0.0, 0.0]].view(), &[1.0]).unwrap_err();
    assert!(error.to_string().starts_with("x[1,2] is NaN") && data.rows() == 20.0);
    Ok(())
}
