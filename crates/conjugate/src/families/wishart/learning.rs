use super::*;

/// The scale matrix and the weight are learnt, by exact draws given each cluster's mean and
/// covariance. The scale's hyperprior is Wishart with as many degrees of freedom as dimensions, and
/// the weight's is exponential. Their means are the centre's values, and both reach far below those.
impl LearnPrior for NormalInverseWishart {
    fn hyperparameters(&self) -> Result<Vec<(&'static str, f64)>> {
        let prior = self.prior.proper()?;
        let ln_scale = prior.covariance().factor().ln_determinant() / self.dim as f64;
        Ok(vec![("prior_scale", ln_scale.exp()), ("prior_weight", prior.weight())])
    }

    fn next_prior(&self, centre: &Self, clusters: &[Scatter], rng: &mut ChainRng) -> Result<Self> {
        let (centre, dim, count) = (centre.prior.proper()?, self.dim as f64, clusters.len() as f64);
        let mut precision = centre.covariance().factor().inverse() * dim;
        let mut rate = centre.weight().recip();
        for stats in clusters {
            let normal = self.draw_parameter(stats, rng)?;
            precision += &normal.factor().inverse();
            rate += 0.5 * normal.factor().squared_distance(normal.mean(), centre.location());
        }
        let weight = rng.sample(d::Gamma::new(1.0 + 0.5 * count * dim, rate)?);
        let degrees = centre.covariance().degrees();
        let spread = Cholesky::new(precision.view(), "the clusters' total precision")?.inverse();
        let scale = d::Wishart::new(dim + count * degrees, spread.view())?.draw_factor(rng);
        let covariance = d::InverseWishart::from_factor(degrees, scale)?;
        d::NormalInverseWishart::from_parts(centre.location(), weight, covariance).map(Self::new)
    }
}
