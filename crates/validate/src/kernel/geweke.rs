use posterity_core::{ChainRng, Result, Sampler, Target};

use super::Replicate;
use super::invariance::REPLICATES;
use super::scores::{Scores, allowance, variances};
use crate::Checks;
use crate::checks::accumulate;
use crate::significance::{GROUPS, Quantity};

impl Checks {
    /// Geweke's test of a posterior sampler, over about `steps` steps. Drawing the point by
    /// `sampler` and the data by `draw_data`, in turn, must give the joint law that `draw_prior`
    /// and `draw_data` give directly. It needs no known posterior.
    ///
    /// `draw_data` puts new data, drawn given the point, into the target, and may update what the
    /// point caches of them. It returns a few summaries of the data, always as many; without those
    /// a sampler that ignored the data would pass.
    pub fn geweke<T, S>(
        &mut self,
        check: &str,
        target: T,
        sampler: S,
        steps: usize,
        draw_prior: impl Fn(&mut T, &mut ChainRng) -> Result<T::Point> + Send + 'static,
        draw_data: impl Fn(&mut T, &mut T::Point, &mut ChainRng) -> Result<Vec<f64>> + Send + 'static,
    ) where
        T: Target + Clone + Send + 'static,
        S: Sampler<T> + Send + 'static,
    {
        self.add(check, move |trial| {
            let draw_joint = |target: &mut T, rng: &mut ChainRng| -> Result<_> {
                let mut point = draw_prior(target, rng)?;
                let summaries = draw_data(target, &mut point, rng)?;
                Ok((point, summaries))
            };
            let record = |target: &mut T, point: &T::Point, summaries: &[f64], row: &mut [f64]| {
                let (data, columns) = row.split_at_mut(summaries.len());
                data.copy_from_slice(summaries);
                target.record(point, columns)
            };
            let draw_row = |target: &mut T, rng: &mut ChainRng, row: &mut [f64]| {
                let (point, summaries) = draw_joint(target, rng)?;
                record(target, &point, &summaries, row)
            };

            let (direct, rng) = (&mut target.clone(), &mut trial.rng);
            let summaries = (1..=draw_joint(direct, rng)?.1.len()).map(|i| format!("summary {i}"));
            let columns = target.columns().into_iter().map(|column| column.name);
            let names: Vec<_> = summaries.chain(columns).collect();
            let mut scores = Scores::fit(&names, |row| draw_row(direct, rng, row))?;
            let (functions, mut row) = (scores.names(), vec![0.0; names.len()]);
            let variances = variances(functions.len(), |values| {
                draw_row(direct, rng, &mut row).map(|()| scores.write(&row, values))
            })?;
            let quantity = |(name, &variance)| Quantity {
                name: format!("the error in {name}"),
                exact: 0.0,
                allowance: allowance(sampler.bias(), variance),
            };
            let quantities: Vec<_> = functions.iter().zip(&variances).map(quantity).collect();

            let length = (steps / GROUPS / REPLICATES).max(4);
            let (weight, mut values) = (1.0 / (length * REPLICATES) as f64, variances);
            let group = |rng: &mut ChainRng, errors: &mut [f64]| {
                let mut own = target.clone();
                let mut chain = Replicate::at(draw_joint(&mut own, rng)?.0, own, &sampler, rng)?;
                chain.warm_up(rng, |chain, rng| {
                    draw_data(&mut chain.target, &mut chain.point, rng)?;
                    chain.refresh()
                })?;
                for _ in 0..REPLICATES {
                    chain.point = draw_prior(&mut chain.target, rng)?;
                    for _ in 0..length {
                        let summaries = draw_data(&mut chain.target, &mut chain.point, rng)?;
                        chain.refresh()?;
                        chain.step(rng)?;
                        record(&mut chain.target, &chain.point, &summaries, &mut row)?;
                        scores.write(&row, &mut values);
                        accumulate(errors, &values, weight);
                        draw_row(direct, rng, &mut row)?;
                        scores.write(&row, &mut values);
                        accumulate(errors, &values, -weight);
                    }
                }
                Ok(())
            };
            Ok(trial.compare(&[&quantities], group)?.0.remove(0))
        });
    }
}
