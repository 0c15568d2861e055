//! The diagnostics of one variable (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021).

use ndarray::{Array2, ArrayView2};
use posterity_math::sums::{mean, mean_of, rescale, variance};
use statrs::function::beta::inv_beta_reg;

use crate::Undefined;
use crate::halves::Halves;
use crate::order::{self, Entry, NormalScores, Sorter};

type Figure = Result<f64, Undefined>;

/// In shorter chains the sum of autocorrelations has no terms, whatever the draws.
pub(crate) const SHORTEST_CHAIN: usize = 10;

/// The rank-normalised split R-hat of `draws`, indexed by chain and draw: the larger of the values
/// for the draws and for their distances from the median. Above 1.01 the chains disagree.
pub fn rhat(draws: ArrayView2<f64>) -> Figure {
    Ok(Variable::of(draws)?.rhat_and_ess_bulk()?.0)
}

/// The R-hat of the two halves of every chain, without ranks. It needs a finite variance.
pub fn rhat_split(draws: ArrayView2<f64>) -> Figure {
    Variable::of(draws)?.halves_of(|x| x)?.rhat().ok_or(Undefined::Constant)
}

/// The effective sample size of the draws' normal scores, which judges the centre of any target.
pub fn ess_bulk(draws: ArrayView2<f64>) -> Figure {
    Ok(Variable::of(draws)?.rhat_and_ess_bulk()?.1)
}

/// The lesser effective sample size of the 5% and 95% quantiles.
pub fn ess_tail(draws: ArrayView2<f64>) -> Figure {
    Variable::of(draws)?.ess_tail()
}

/// The effective sample size of the mean.
pub fn ess_mean(draws: ArrayView2<f64>) -> Figure {
    Variable::of(draws)?.ess_mean()
}

/// The effective sample size of the quantile at `probability`.
pub fn ess_quantile(draws: ArrayView2<f64>, probability: f64) -> Figure {
    Undefined::check_probability(probability)?;
    Variable::of(draws)?.ess_quantile(probability)
}

/// The Monte Carlo standard error of the mean.
pub fn mcse_mean(draws: ArrayView2<f64>) -> Figure {
    let mut variable = Variable::of(draws)?;
    Ok(variable.mean_and_sd().1 / variable.ess_mean()?.sqrt())
}

/// The Monte Carlo standard error of the standard deviation.
pub fn mcse_sd(draws: ArrayView2<f64>) -> Figure {
    Variable::of(draws)?.mcse_sd(true)
}

/// The quantile of all draws at `probability`, interpolated linearly.
pub fn quantile(draws: ArrayView2<f64>, probability: f64) -> Figure {
    Undefined::check_probability(probability)?;
    Ok(Variable::of(draws)?.quantile(probability))
}

/// The Monte Carlo standard error of the quantile at `probability`: half the distance between the
/// draws that bound it with one standard deviation's confidence.
pub fn mcse_quantile(draws: ArrayView2<f64>, probability: f64) -> Figure {
    Undefined::check_probability(probability)?;
    let mut variable = Variable::of(draws)?;
    let ess = variable.ess_quantile(probability)?;
    let (a, b) = (ess * probability + 1.0, ess * (1.0 - probability) + 1.0);
    let [low, high] = [(0.158_655_3, -1.0), (0.841_344_7, 1.0)].map(|(level, sds)| {
        // For large shapes the normal limit is the more accurate.
        let normal = (a + sds * (a * b / (a + b + 1.0)).sqrt()) / (a + b);
        draws.len() as f64 * if ess < 1e5 { inv_beta_reg(a, b, level) } else { normal } - 1.0
    });
    let at = |place: f64| variable.sorted[(place as usize).min(draws.len() - 1)].0;
    Ok((at(high.ceil()) - at(low)) / 2.0 * variable.unit)
}

/// The shortest interval that holds the share `probability` of all draws.
pub fn hdi(draws: ArrayView2<f64>, probability: f64) -> Result<(f64, f64), Undefined> {
    Undefined::check_probability(probability)?;
    let mut variable = Variable::of(draws)?;
    variable.sort();
    let Variable { sorted, unit, .. } = &variable;
    let span = ((probability * sorted.len() as f64) as usize).min(sorted.len() - 1);
    let intervals = sorted.iter().zip(&sorted[span..]).map(|(low, high)| (low.0, high.0));
    let (low, high) =
        intervals.min_by(|a, b| (a.1 - a.0).total_cmp(&(b.1 - b.0))).unwrap_or_default();
    Ok((low * unit, high * unit))
}

/// Each draw's rank among all draws, from 1. Ties share their mean rank.
pub fn ranks(draws: ArrayView2<f64>) -> Result<Array2<f64>, Undefined> {
    let (mut values, mut sorted, mut below) = (flatten(draws)?.0, Vec::new(), 0);
    Sorter::default().sort(&values, &mut sorted);
    for ties in sorted.chunk_by(|a, b| a.0 == b.0) {
        ties.iter().for_each(|&(_, at)| values[at] = below as f64 + (ties.len() + 1) as f64 / 2.0);
        below += ties.len();
    }
    Ok(Array2::from_shape_vec(draws.dim(), values).expect("as many ranks as draws"))
}

/// Finite draws chain after chain, and the unit that they are then in.
pub(crate) fn flatten(draws: ArrayView2<f64>) -> Result<(Vec<f64>, f64), Undefined> {
    let mut values: Vec<f64> = draws.iter().copied().collect();
    Undefined::check(&values, draws.ncols())?;
    let unit = rescale(&mut values);
    Ok((values, unit))
}

/// One variable's draws, with buffers that serve the next variable too.
#[derive(Default)]
pub(crate) struct Variable {
    /// The halves of all chains, then the middle draws of chains of odd length, in units of `unit`.
    values: Vec<f64>,
    unit: f64,
    chains: usize,
    length: usize,
    /// Empty until it is needed.
    sorted: Vec<Entry>,
    ranked: Vec<Entry>,
    folded: Vec<Entry>,
    scores: Vec<f64>,
    sorter: Sorter,
    normal: NormalScores,
    halves: Halves,
}

impl Variable {
    pub fn of(draws: ArrayView2<f64>) -> Result<Self, Undefined> {
        let mut variable = Self::default();
        variable.load(&draws.iter().copied().collect::<Vec<_>>(), draws.ncols())?;
        Ok(variable)
    }

    /// Takes chains of `length`, one after another.
    pub fn load(&mut self, draws: &[f64], length: usize) -> Result<(), Undefined> {
        Undefined::check(draws, length)?;
        (self.chains, self.length) = (draws.len() / length, length);
        self.sorted.clear();
        self.values.clear();
        for chain in draws.chunks(length) {
            self.values.extend_from_slice(&chain[..length / 2]);
            self.values.extend_from_slice(&chain[length.div_ceil(2)..]);
        }
        if length % 2 == 1 {
            self.values.extend(draws.chunks(length).map(|chain| chain[length / 2]));
        }
        self.unit = rescale(&mut self.values);
        Ok(())
    }

    fn sort(&mut self) {
        if self.sorted.is_empty() {
            self.sorter.sort(&self.values, &mut self.sorted);
        }
    }

    /// The number of draws in the halves.
    fn split_count(&self) -> Result<usize, Undefined> {
        if self.length < SHORTEST_CHAIN {
            return Err(Undefined::TooFewDraws { needed: SHORTEST_CHAIN });
        }
        Ok(self.length / 2 * 2 * self.chains)
    }

    fn halves_of(&mut self, transform: impl Fn(f64) -> f64) -> Result<&mut Halves, Undefined> {
        let count = self.split_count()?;
        Ok(self.halves.load(&self.values[..count], self.length / 2, transform))
    }

    pub fn mean_and_sd(&self) -> (f64, f64) {
        (mean(&self.values) * self.unit, variance(&self.values).sqrt() * self.unit)
    }

    pub fn quantile(&mut self, probability: f64) -> f64 {
        self.sort();
        order::quantile(&self.sorted, probability) * self.unit
    }

    pub fn rhat_and_ess_bulk(&mut self) -> Result<(f64, f64), Undefined> {
        let count = self.split_count()?;
        self.sort();
        let mut ranked = &self.sorted;
        if count < ranked.len() {
            self.ranked.clear();
            self.ranked.extend(ranked.iter().filter(|entry| entry.1 < count));
            ranked = &self.ranked;
        }
        self.scores.resize(count, 0.0);
        self.normal.assign(ranked, &mut self.scores);
        let bulk = self.halves.load(&self.scores, self.length / 2, |x| x);
        let (rhat, ess) = bulk.rhat().zip(bulk.ess()).ok_or(Undefined::Constant)?;
        order::fold(ranked, &mut self.folded);
        self.normal.assign(&self.folded, &mut self.scores);
        let folded = self.halves.load(&self.scores, self.length / 2, |x| x).rhat();
        Ok((folded.map_or(rhat, |folded| folded.max(rhat)), ess))
    }

    pub fn ess_mean(&mut self) -> Figure {
        self.halves_of(|x| x)?.ess().ok_or(Undefined::Constant)
    }

    fn ess_quantile(&mut self, probability: f64) -> Figure {
        self.sort();
        let cut = order::quantile(&self.sorted, probability);
        match self.halves_of(|x| f64::from(x <= cut))?.ess() {
            Some(ess) => Ok(ess),
            // The quantile is the largest value, so only leaving it tells anything about mixing.
            None => self.halves_of(|x| f64::from(x < cut))?.ess().ok_or(Undefined::Constant),
        }
    }

    pub fn ess_tail(&mut self) -> Figure {
        Ok(self.ess_quantile(0.05)?.min(self.ess_quantile(0.95)?))
    }

    /// By the delta method, from the error of the mean squared deviation.
    pub fn mcse_sd(&mut self, correlated: bool) -> Figure {
        let centre = mean(&self.values);
        let square = |x: f64| (x - centre) * (x - centre);
        let second = mean_of(&self.values, square);
        if second == 0.0 {
            return Err(Undefined::Constant);
        }
        let spread = mean_of(&self.values, |x| (square(x) - second).powi(2));
        let ess = if correlated { self.halves_of(square)?.ess() } else { None };
        Ok((spread / ess.unwrap_or(self.values.len() as f64) / second / 4.0).sqrt() * self.unit)
    }
}
