//! The search for the main mode, at a chain's start and in its warm-up. None of it is reversible.

use ndarray::Array2;
use posterity_core::{ChainRng, Result, Sampler};

use rand::RngExt;
use rand::seq::index::sample;

use super::lattice::Lattice;
use super::moves::recombined;
use super::{Design, FeatureGibbs, FeaturePoint, LEAST_RATIO, LatentFeatures};

/// Up to this many rows, a search is cheap.
pub(super) const FEW_ROWS: usize = 400;
/// The sweeps in which a jolted matrix may settle before it is judged.
const SETTLING_SWEEPS: usize = 5;

/// A few random features or, for many rows, those that a search finds in a sample of them.
pub(super) fn initial_point(model: &LatentFeatures, rng: &mut ChainRng) -> Result<FeaturePoint> {
    /// The jolts that a sample gets, times its rows.
    const EFFORT: usize = 300 * FEW_ROWS;
    let (rows, imputed) = (model.rows(), vec![0.0; model.missing.len()]);
    if rows <= FEW_ROWS {
        let features = (0..rng.random_range(1..=4)).map(|_| resembling(&model.values, rng));
        return Ok(FeaturePoint {
            features: features.filter(|feature| feature.contains(&true)).collect(),
            concentration: 1.0,
            weight_ratio: LEAST_RATIO + model.priors.weight_ratio.parameters()[0].exp(),
            noise_variances: vec![1.0; model.values.ncols()],
            imputed,
        });
    }
    let mut part = model.subset(&sample(rng, rows, (rows / 8).max(FEW_ROWS)).into_vec());
    let mut point = initial_point(&part, rng)?;
    for _ in 0..EFFORT.div_ceil(part.rows()) {
        FeatureGibbs::default().step(&mut part, &mut point, &mut (), rng)?;
        jolt(&mut part, &mut point, rng)?;
    }
    let features = Lattice::new(&part.design(&point), &point)?.assign(&model.values)?;
    Ok(FeaturePoint { features, imputed, ..point })
}

/// Jolts a copy of the matrix, lets that settle, and takes it if it is the more probable.
pub(super) fn jolt(
    model: &mut LatentFeatures,
    point: &mut FeaturePoint,
    rng: &mut ChainRng,
) -> Result<()> {
    let design = model.design(point);
    let features = match rng.random_range(0..12) {
        0..2 => recombined(&design, false, rng).unwrap_or(design).features(),
        2..5 => Lattice::new(&design, point)?.untangle(rng)?,
        kind => {
            let changes = [(0, 0), (1, 0), (1, 0), (0, 1), (0, 1), (1, 1), (2, 2)][kind - 5];
            let design = exchanged(&design, changes, point.weight_ratio, rng)?;
            match changes == (0, 0) || rng.random() {
                true => Lattice::new(&design, point)?.assign(&design.values)?,
                false => design.features(),
            }
        }
    };
    let mut trial = FeaturePoint { features, ..point.clone() };
    for _ in 0..SETTLING_SWEEPS {
        FeatureGibbs { proposals: 0 }.step(model, &mut trial, &mut (), rng)?;
    }
    if model.ln_merit(&trial)? > model.ln_merit(point)? {
        *point = trial;
    }
    Ok(())
}

/// The rows that lie on the same side of zero as a random one.
fn resembling(values: &Array2<f64>, rng: &mut ChainRng) -> Vec<bool> {
    let model = values.row(rng.random_range(0..values.nrows()));
    values.dot(&model).iter().map(|&overlap| overlap > 0.0).collect()
}

/// The design with some features removed, and some added where the residuals suggest.
fn exchanged(
    design: &Design,
    (removed, added): (usize, usize),
    ratio: f64,
    rng: &mut ChainRng,
) -> Result<Design> {
    let removed: Vec<usize> =
        (0..removed).map(|_| rng.random_range(1..=design.count().max(1))).collect();
    let mut design = design.replacing(&removed, &[]);
    for _ in 0..added {
        let means = design.fit(ratio)?.weights().means;
        let mut residuals = Array2::clone(&design.values);
        for (j, mut residuals) in residuals.columns_mut().into_iter().enumerate() {
            for (column, means) in design.columns.iter().zip(&means) {
                let cells = residuals.iter_mut().zip(&**column);
                cells.for_each(|(residual, &has)| *residual -= means[j] * f64::from(has));
            }
        }
        let column = resembling(&residuals, rng);
        if column.contains(&true) {
            design.push(&column);
        }
    }
    Ok(design)
}
