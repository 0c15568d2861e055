//! Where a chain starts.
//!
//! A start with too many clusters is soon mended while rows are few. With many rows, the pieces of
//! one cluster prop each other up for hundreds of sweeps. So a chain first settles on a sample.

use posterity_core::{BATCH, ChainRng, Result, Sampler, Warmup};
use rand::seq::index::sample;

use super::{Clusters, Collapsed, FIRST_CLUSTERS, Family, Mixture, MixturePoint, STRANGERS};
use crate::partitions::close_gaps;

const SAMPLE_ROWS: usize = 500;
const SAMPLE_STEPS: usize = 40;

pub(super) fn initial_point<F: Family>(
    mixture: &Mixture<F>,
    rng: &mut ChainRng,
) -> Result<MixturePoint<F>> {
    let (rows, process, family) = (mixture.rows(), mixture.prior.process, &mixture.family);
    if rows <= SAMPLE_ROWS {
        let most = process.components().unwrap_or(usize::MAX).min(FIRST_CLUSTERS);
        let seeds = sample(rng, rows, rows.div_ceil(8).min(most));
        let seeds: Vec<_> =
            seeds.iter().map(|row| family.summarise([mixture.data.get(row)].into_iter())).collect();
        let labels = likeliest(mixture, family, &seeds, &vec![0.0; seeds.len()])?;
        return Ok(MixturePoint { labels, process, family: family.clone() });
    }
    let data = mixture.data.subset(&sample(rng, rows, SAMPLE_ROWS).into_vec());
    let (mut part, sampler) = (Mixture { data, ..mixture.clone() }, Collapsed::default());
    let mut point = initial_point(&part, rng)?;
    for done in 1..=SAMPLE_STEPS {
        sampler.step(&mut part, &mut point, &mut (), rng)?;
        sampler.adapt(
            &mut part,
            &mut point,
            &mut (),
            Warmup { done, total: 2 * SAMPLE_STEPS },
            rng,
        )?;
    }
    let clusters = Clusters::new(&point.family, &part.data, &point.labels);
    let ln_sizes: Vec<f64> = clusters.sizes().iter().map(|&size| (size as f64).ln()).collect();
    point.labels = likeliest(mixture, &point.family, &clusters.stats, &ln_sizes)?;
    Ok(point)
}

/// Each row's likeliest cluster.
fn likeliest<F: Family>(
    mixture: &Mixture<F>,
    family: &F,
    clusters: &[F::Stats],
    ln_weights: &[f64],
) -> Result<Vec<u32>> {
    let (mut labels, mut scores) = (vec![0; mixture.rows()], vec![[0.0; BATCH]; clusters.len()]);
    for (first, labels) in (0..).step_by(BATCH).zip(labels.chunks_mut(BATCH)) {
        family.ln_predictives(clusters, &mixture.data.batch(first), &STRANGERS, &mut scores)?;
        for (lane, label) in labels.iter_mut().enumerate() {
            let joint =
                scores.iter().zip(ln_weights).map(|(score, ln_weight)| score[lane] + ln_weight);
            *label = joint.zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |best| best.1);
        }
    }
    close_gaps(&mut labels, clusters.len());
    Ok(labels)
}
