//! The M-step of variational Bayes (Bishop, PRML 10.2; Blei and Jordan, 2006).

use std::f64::consts::PI;

use ndarray::{Array1, Array2, aview1};
use posterity_core::{Error, Result, check};
use posterity_distributions::{
    Beta, Dirichlet, InverseWishart, KullbackLeibler, NormalInverseWishart,
};
use posterity_math::linalg::Cholesky;
use posterity_math::special::{digamma, ln_rising};

use super::component::{Component, Spread, Uncertainty, floored};
use super::fit::{Method, Step};
use super::sweep::{Moments, add_outer};
use super::units::Units;
use super::{Fitting, Kind, Mixture};

/// The prior on the weights of a mixture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WeightPrior {
    /// A Dirichlet with this concentration for each component. A small one empties spare components.
    Dirichlet(f64),
    /// A Dirichlet process with this concentration, truncated at the number of components.
    Process(f64),
}

/// The settings of variational Bayes; see [`variational`](super::variational).
#[derive(Clone, Debug, Default)]
pub struct Bayes {
    weights: Option<WeightPrior>,
    components: Option<NormalInverseWishart>,
    keeps_apart: bool,
}

impl Fitting<'_, Bayes> {
    /// The prior on the weights; by default a Dirichlet process of concentration 1.
    pub fn weight_prior(mut self, prior: WeightPrior) -> Self {
        self.method.weights = Some(prior);
        self
    }

    /// The prior on each component, in the data's units. By default a covariance is expected to be
    /// diagonal with the data's local spread, at the weight of a single row, and the means cover
    /// the data.
    pub fn component_prior(mut self, prior: NormalInverseWishart) -> Self {
        self.method.components = Some(prior);
        self
    }

    /// Plain coordinate ascent. By default, two components are merged whenever that raises the ELBO,
    /// which the ascent alone takes hundreds of iterations to do, if it ever does.
    pub fn without_merging(mut self) -> Self {
        self.method.keeps_apart = true;
        self
    }

    /// Begins with stochastic variational inference on shuffled batches of about this many rows
    /// (Hoffman, Blei, Wang and Paisley, 2013). Full passes then only finish and check the fit.
    pub fn minibatches(self, rows: usize) -> Self {
        Self { batch_rows: Some(rows), ..self }
    }

    /// Fits the mixture.
    pub fn run(self) -> Result<Mixture> {
        let weights = self.method.weights.unwrap_or(WeightPrior::Process(1.0));
        let (WeightPrior::Dirichlet(concentration) | WeightPrior::Process(concentration)) = weights;
        check::positive("the concentration", concentration)?;
        check::count("the rows of a batch", self.batch_rows.unwrap_or(1), 1..)?;
        let job = self.prepare(true, false)?;
        let prior = match &self.method.components {
            Some(given) => standardised(given, &job.units)?,
            None => default_prior(&job.overall())?,
        };
        let scale = prior.covariance().scale();
        job.fit(&Priors { weights, prior, scale, merges: !self.method.keeps_apart })
    }
}

fn default_prior(all: &Moments) -> Result<NormalInverseWishart> {
    let dim = all.mean.len();
    let widest = all.scatter.diag().fold(1.0, |most: f64, scatter| most.max(scatter / all.count));
    let covariance = InverseWishart::new(dim as f64 + 2.0, Array2::eye(dim).view())?;
    NormalInverseWishart::from_parts(all.mean.to_vec(), 0.1 / widest, covariance)
}

fn standardised(prior: &NormalInverseWishart, units: &Units) -> Result<NormalInverseWishart> {
    let (dim, given) = (units.dim(), prior.covariance());
    if prior.dim() != dim {
        return Err(Error::Shape(format!(
            "a prior in {} dimensions for {dim} columns",
            prior.dim()
        )));
    }
    let location = (&aview1(prior.location()) - &aview1(&units.centres)) / aview1(&units.scales);
    let factor = Cholesky::from_fn(dim, |i, j| given.factor().row(i)[j] / units.scales[i]);
    let covariance = InverseWishart::from_factor(given.degrees(), factor)?;
    NormalInverseWishart::from_parts(location.to_vec(), prior.weight(), covariance)
}

struct Priors {
    weights: WeightPrior,
    prior: NormalInverseWishart,
    /// The scale matrix of `prior`.
    scale: Array2<f64>,
    merges: bool,
}

impl Priors {
    fn posterior(&self, own: &Moments) -> Result<NormalInverseWishart> {
        let weight = self.prior.weight() + own.count;
        let gap: Array1<f64> = &own.mean - &aview1(self.prior.location());
        let mut scale = &self.scale + &own.scatter;
        add_outer(&mut scale, self.prior.weight() * own.count / weight, &gap);
        let factor = match Cholesky::if_definite(scale.view(), "a scale")? {
            Some(factor) => factor,
            None => floored(&scale, 0.0)?,
        };
        let covariance =
            InverseWishart::from_factor(self.prior.covariance().degrees() + own.count, factor)?;
        let location = &own.mean - gap * (self.prior.weight() / weight);
        NormalInverseWishart::from_parts(location.to_vec(), weight, covariance)
    }

    /// The mean and the mean logarithm of each weight, and their divergence from the prior.
    fn weigh(&self, counts: &[f64]) -> Result<(Vec<[f64; 2]>, f64)> {
        let share = |own: f64, all: f64| [own / all, digamma(own) - digamma(all)];
        match self.weights {
            _ if counts.len() == 1 => Ok((vec![[1.0, 0.0]], 0.0)),
            WeightPrior::Dirichlet(each) => {
                let posterior: Vec<f64> = counts.iter().map(|count| count + each).collect();
                let total = posterior.iter().sum();
                let weights = posterior.iter().map(|&own| share(own, total)).collect();
                let prior = Dirichlet::new(vec![each; counts.len()])?;
                Ok((weights, Dirichlet::new(posterior)?.kl_divergence(&prior)))
            }
            WeightPrior::Process(concentration) => {
                let (mut weights, mut divergence) = (Vec::new(), 0.0);
                let (mut left, prior) = ([1.0, 0.0], Beta::new(1.0, concentration)?);
                for (k, count) in counts.iter().enumerate() {
                    let (a, b) = (1.0 + count, concentration + counts[k + 1..].iter().sum::<f64>());
                    let (taken, passed) = (share(a, a + b), share(b, a + b));
                    weights.push([left[0] * taken[0], left[1] + taken[1]]);
                    left = [left[0] * passed[0], left[1] + passed[1]];
                    divergence += Beta::new(a, b)?.kl_divergence(&prior);
                }
                // What lies beyond the last stick is shared out.
                let total: f64 = weights.iter().map(|weight| weight[0]).sum();
                weights.iter_mut().for_each(|weight| weight[0] /= total);
                Ok((weights, divergence))
            }
        }
    }

    /// The log evidence of a component's rows, and of their all choosing it.
    fn merit(&self, own: &Moments) -> Result<f64> {
        let size = |law: &NormalInverseWishart| {
            let covariance = law.covariance();
            law.dim() as f64 * law.weight().ln()
                + covariance.degrees() * covariance.factor().ln_determinant()
        };
        let degrees = self.prior.covariance().degrees();
        let rise = |i: usize| {
            ln_rising(0.5 * (degrees - i as f64), 0.5 * own.count) - 0.5 * own.count * PI.ln()
        };
        let rise: f64 = (0..own.mean.len()).map(rise).sum();
        Ok(rise
            + 0.5 * (size(&self.prior) - size(&self.posterior(own)?))
            + ln_rising(1.0, own.count))
    }
}

impl Method for Priors {
    fn kind(&self) -> Kind {
        Kind::Variational
    }

    fn maximise(&self, moments: &[Moments]) -> Result<Step> {
        let (weights, mut penalty) =
            self.weigh(&moments.iter().map(|own| own.count).collect::<Vec<_>>())?;
        let mut components = Vec::with_capacity(moments.len());
        for (own, [weight, mean_ln_weight]) in moments.iter().zip(weights) {
            let posterior = self.posterior(own)?;
            penalty += posterior.kl_divergence(&self.prior);
            let (degrees, mean_weight) = (posterior.covariance().degrees(), posterior.weight());
            components.push(Component {
                weight,
                mean: posterior.location().to_vec(),
                spread: Spread::Factor(
                    posterior.covariance().factor().scaled(degrees.sqrt().recip()),
                ),
                uncertainty: Some(Uncertainty { mean_ln_weight, mean_weight, degrees }),
            });
        }
        Ok(Step { components, penalty })
    }

    /// Sticks are longest first, so that order suits them best.
    fn is_sorted(&self) -> bool {
        self.merges
    }

    fn mergers(&self, moments: &[Moments]) -> Result<Vec<[usize; 2]>> {
        /// The estimate ignores that other components adapt, so a small loss is tried too.
        const LEAST_GAIN: f64 = -10.0;
        let used = moments.iter().take_while(|own| self.merges && own.count > 0.5).count();
        let merits =
            moments[..used].iter().map(|own| self.merit(own)).collect::<Result<Vec<_>>>()?;
        let mut pairs = Vec::new();
        for (a, b) in (0..used).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let mut merged = moments[a].clone();
            merged.absorb(&moments[b]);
            pairs.push((self.merit(&merged)? - merits[a] - merits[b], [a, b]));
        }
        pairs.retain(|(gain, _)| *gain > LEAST_GAIN);
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(pairs.into_iter().take(used).map(|(_, pair)| pair).collect())
    }
}
