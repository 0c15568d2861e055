use std::f64::consts::PI;

use posterity_core::Error;

use super::*;
use crate::Beta;

/// The distribution of a correlation matrix `R`, with density proportional to
/// `det(R)^(shape - 1)` (Lewandowski, Kurowicka and Joe, 2009). A shape of one is uniform. The
/// mean is the identity, and so is the mode at a larger shape.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Lkj {
    dim: usize,
    shape: f64,
}

load_through_new!(Lkj { dim: usize, shape: f64 });

impl Lkj {
    /// For matrices of `dim` rows, from 2 to 10,000.
    pub fn new(dim: usize, shape: f64) -> Result<Self> {
        if !(2..=10_000).contains(&dim) {
            let name = "`dim` of the LKJ distribution";
            return Err(Error::out_of_range(name, dim as f64, "from 2 to 10,000"));
        }
        Domain::Positive.check(shape, || "`shape` of the LKJ distribution".into())?;
        Ok(Self { dim, shape })
    }

    /// The number of rows of a value.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The shape.
    pub fn shape(&self) -> f64 {
        self.shape
    }

    /// The log density at the identity.
    pub fn ln_peak<T: Real>(dim: usize, shape: T) -> T {
        // A column with `count` entries below the diagonal has as many beta partial correlations.
        (1..dim).map(|count| count as f64).fold(shape.constant(0.0), |sum, count| {
            let beta = shape + 0.5 * (count - 1.0);
            let one = special::rising_excess(beta, beta.constant(0.5)) + (beta / PI).ln() * 0.5;
            sum + one * count
        })
    }

    /// The log density of a symmetric matrix; `-inf` unless it is a correlation matrix.
    pub fn ln_density(&self, x: ArrayView2<f64>) -> Result<f64> {
        let factor =
            factor_of(x, self.dim)?.filter(|_| x.diag().iter().all(|&x| checks::is_one(x)));
        let at = |factor: Cholesky| (self.shape - 1.0) * ln_determinant(&factor);
        Ok(factor.map_or(f64::NEG_INFINITY, at) + Self::ln_peak(self.dim, self.shape))
    }

    /// The Cholesky factor of one draw.
    pub fn draw_factor<R: Rng + ?Sized>(&self, rng: &mut R) -> Cholesky {
        let raw = Cholesky::from_fn(self.dim, |i, j| {
            let shape = self.shape + 0.5 * (self.dim - 1 - i) as f64;
            match i == j {
                true => (2.0 * variates::gamma(shape, rng)).max(f64::MIN_POSITIVE).sqrt(),
                false => variates::normal(rng),
            }
        });
        let lengths: Vec<f64> =
            (0..self.dim).map(|i| posterity_math::sums::norm(raw.row(i))).collect();
        Cholesky::from_fn(self.dim, |i, j| raw.row(i)[j] / lengths[i])
    }

    /// The distribution of `(1 + r) / 2` for any one correlation `r`.
    pub fn marginal(&self) -> Beta {
        let shape = self.shape + 0.5 * (self.dim - 2) as f64;
        Beta::unchecked(shape, shape)
    }

    /// The variance of each correlation.
    pub fn variance(&self) -> f64 {
        (2.0 * self.shape + (self.dim - 1) as f64).recip()
    }

    /// The mean of the log determinant.
    pub fn mean_ln_determinant(&self) -> f64 {
        let of_column = |n: f64| n * special::digamma_rise(self.shape + 0.5 * (n - 1.0), 0.5);
        -(1..self.dim).map(|count| of_column(count as f64)).sum::<f64>()
    }

    /// The entropy in nats.
    pub fn entropy(&self) -> f64 {
        self.cross_entropy(self.shape)
    }

    fn cross_entropy(&self, shape: f64) -> f64 {
        -(shape - 1.0) * self.mean_ln_determinant() - Self::ln_peak(self.dim, shape)
    }
}

/// The log determinant of a correlation matrix, accurate near the identity.
fn ln_determinant(factor: &Cholesky) -> f64 {
    let of_row = |i: usize| {
        let explained: f64 = factor.row(i)[..i].iter().map(|x| x * x).sum();
        if explained < 0.5 { (-explained).ln_1p() } else { 2.0 * factor.row(i)[i].ln() }
    };
    (0..factor.dim()).map(of_row).sum()
}

impl Distribution<Array2<f64>> for Lkj {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Array2<f64> {
        let mut matrix = self.draw_factor(rng).matrix().mapv_into(|r| r.clamp(-1.0, 1.0));
        matrix.diag_mut().fill(1.0);
        matrix
    }
}

divergence!(Lkj, |p, q| {
    if p.dim == q.dim { (p.cross_entropy(q.shape) - p.entropy()).max(0.0) } else { f64::INFINITY }
});
