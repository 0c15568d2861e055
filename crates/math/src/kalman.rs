//! The steps of a Kalman filter and of its smoother, on memory that the caller owns.
//!
//! Matrices are square and stored by rows. Observations come one number at a time, and the smoother
//! runs on derivatives of the log likelihood (Durbin and Koopman's `r` and `N`), so nothing is ever
//! inverted and covariances may be singular. Every step is inlined, and unrolls on arrays.

/// The normal law of a state.
#[derive(Debug)]
pub struct Belief<'a> {
    /// The mean.
    pub mean: &'a mut [f64],
    /// The covariance.
    pub covariance: &'a mut [f64],
}

/// How an observation departs from its prediction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Innovation {
    /// The observation less its predicted mean.
    pub error: f64,
    /// The variance of that error.
    pub variance: f64,
}

/// What later observations say of a state: derivatives of their log likelihood by its mean. Both
/// are zero after the last observation.
#[derive(Debug)]
pub struct Hindsight<'a> {
    /// The gradient.
    pub slope: &'a mut [f64],
    /// Minus the Hessian.
    pub curvature: &'a mut [f64],
}

/// The sum of `dim` terms, with no addition to zero to lengthen the chain of dependencies.
#[inline(always)]
fn sum(dim: usize, term: impl Fn(usize) -> f64) -> f64 {
    let mut total = term(0);
    for k in 1..dim {
        total += term(k);
    }
    total
}

/// `loading · entries`. A loading's zeros are passed over, which costs nothing if they are constants.
#[inline(always)]
fn seen(loading: &[f64], entry: impl Fn(usize) -> f64) -> f64 {
    sum(loading.len(), |k| if loading[k] == 0.0 { -0.0 } else { loading[k] * entry(k) })
}

/// Replaces `vector` by `A vector` and the symmetric `matrix` by `A matrix Aᵀ`.
#[inline(always)]
fn transform(
    entry: impl Fn(usize, usize) -> f64,
    vector: &mut [f64],
    matrix: &mut [f64],
    scratch: &mut [f64],
) {
    let dim = vector.len();
    for (i, moved) in scratch[..dim].iter_mut().enumerate() {
        *moved = sum(dim, |k| entry(i, k) * vector[k]);
    }
    vector.copy_from_slice(&scratch[..dim]);
    for i in 0..dim {
        for j in 0..dim {
            scratch[i * dim + j] = sum(dim, |k| entry(i, k) * matrix[k * dim + j]);
        }
    }
    for i in 0..dim {
        for j in 0..=i {
            let value = sum(dim, |k| scratch[i * dim + k] * entry(j, k));
            (matrix[i * dim + j], matrix[j * dim + i]) = (value, value);
        }
    }
}

impl Belief<'_> {
    /// Moves on to `transition × state` plus noise of covariance `noise`. `scratch` holds a matrix.
    #[inline(always)]
    pub fn predict(&mut self, transition: &[f64], noise: &[f64], scratch: &mut [f64]) {
        let dim = self.mean.len();
        transform(|i, j| transition[i * dim + j], self.mean, self.covariance, scratch);
        for (entry, added) in self.covariance.iter_mut().zip(noise) {
            *entry += added;
        }
    }

    /// Conditions on `value`, which is `loading · state` plus noise, and writes the Kalman gain. The
    /// belief means nothing afterwards unless the innovation's variance is positive.
    #[inline(always)]
    pub fn observe(
        &mut self,
        loading: &[f64],
        value: f64,
        noise_variance: f64,
        gain: &mut [f64],
    ) -> Innovation {
        let dim = self.mean.len();
        for (i, shared) in gain[..dim].iter_mut().enumerate() {
            *shared = seen(loading, |k| self.covariance[i * dim + k]);
        }
        let variance = seen(loading, |k| gain[k]) + noise_variance;
        let error = value - seen(loading, |k| self.mean[k]);
        for i in (0..dim).rev() {
            let share = gain[i] / variance;
            for (j, shared) in gain[..=i].iter().enumerate() {
                let value = self.covariance[i * dim + j] - share * shared;
                (self.covariance[i * dim + j], self.covariance[j * dim + i]) = (value, value);
            }
            gain[i] = share;
            self.mean[i] += share * error;
        }
        Innovation { error, variance }
    }

    /// Conditions on the later observations too. `scratch` holds two matrices.
    #[inline(always)]
    pub fn smooth(&mut self, hindsight: &Hindsight, scratch: &mut [f64]) {
        let dim = self.mean.len();
        let (product, fall) = scratch.split_at_mut(dim * dim);
        let covariance = &*self.covariance;
        for i in 0..dim {
            self.mean[i] += sum(dim, |k| covariance[i * dim + k] * hindsight.slope[k]);
            for j in 0..dim {
                product[i * dim + j] =
                    sum(dim, |k| covariance[i * dim + k] * hindsight.curvature[k * dim + j]);
            }
            for j in 0..=i {
                let value = sum(dim, |k| product[i * dim + k] * covariance[j * dim + k]);
                (fall[i * dim + j], fall[j * dim + i]) = (value, value);
            }
        }
        for (entry, fall) in self.covariance.iter_mut().zip(fall) {
            *entry -= *fall;
        }
    }
}

impl Hindsight<'_> {
    /// Steps back over [`Belief::predict`].
    #[inline(always)]
    pub fn before_transition(&mut self, transition: &[f64], scratch: &mut [f64]) {
        let dim = self.slope.len();
        transform(|i, j| transition[j * dim + i], self.slope, self.curvature, scratch);
    }

    /// Steps back over [`Belief::observe`]. With `K` the covariance of all observations and `y`
    /// their errors, it returns this one's entries of `K⁻¹ y` and of the diagonal of `K⁻¹`.
    #[inline(always)]
    pub fn before_observation(
        &mut self,
        loading: &[f64],
        gain: &[f64],
        innovation: Innovation,
        scratch: &mut [f64],
    ) -> (f64, f64) {
        let dim = self.slope.len();
        for (i, bent) in scratch[..dim].iter_mut().enumerate() {
            *bent = sum(dim, |k| self.curvature[i * dim + k] * gain[k]);
        }
        let precision = innovation.variance.recip();
        let weight = innovation.error * precision - sum(dim, |k| gain[k] * self.slope[k]);
        let diagonal = precision + sum(dim, |k| gain[k] * scratch[k]);
        for i in 0..dim {
            self.slope[i] += loading[i] * weight;
            for j in 0..dim {
                self.curvature[i * dim + j] += loading[i] * loading[j] * diagonal
                    - (loading[i] * scratch[j] + scratch[i] * loading[j]);
            }
        }
        (weight, diagonal)
    }
}
