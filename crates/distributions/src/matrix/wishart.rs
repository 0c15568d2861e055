//! Both families work through Bartlett's triangle, whose entries are independent. That form does
//! not cancel at any degrees of freedom.

use posterity_core::Error;

use super::*;
use crate::{ChiSquared, KullbackLeibler};

/// A lower triangle with standard normal entries, and roots of chi-squared ones on its diagonal.
#[derive(Clone, Copy)]
struct Bartlett {
    degrees: f64,
    dim: usize,
    /// Whether the Wishart matrix is `Tᵀ T`, not `T Tᵀ`.
    reversed: bool,
}

impl Bartlett {
    /// The distribution of the square of diagonal entry `i`, and that entry's power in the Jacobian.
    fn diagonal(self, i: usize) -> (ChiSquared, f64) {
        let place = if self.reversed { self.dim - 1 - i } else { i };
        (ChiSquared::unchecked(self.degrees - place as f64), (self.dim - 1 - place) as f64)
    }

    /// The log density of the Wishart matrix with identity scale that `triangle` makes.
    fn ln_density(self, triangle: &Cholesky) -> f64 {
        let of_row = |i: usize| {
            let (row, (square, power)) = (triangle.row(i), self.diagonal(i));
            let below: f64 = row[..i].iter().map(|z| 0.5 * z * z + LN_SQRT_2PI).sum();
            square.ln_density(row[i].square()) - power * row[i].ln() - below
        };
        (0..self.dim).map(of_row).sum()
    }

    fn draw<R: Rng + ?Sized>(self, rng: &mut R) -> Cholesky {
        Cholesky::from_fn(self.dim, |i, j| match i == j {
            true => self.diagonal(i).0.sample(rng).max(f64::MIN_POSITIVE).sqrt(),
            false => variates::normal(rng),
        })
    }

    /// The mean log determinant of the Wishart matrix, and its entropy.
    fn mean_ln_determinant_and_entropy(self) -> (f64, f64) {
        (0..self.dim).fold((0.0, 0.0), |(ln_determinant, entropy), i| {
            let (square, power) = self.diagonal(i);
            let mean_ln = special::digamma(0.5 * square.degrees()) + std::f64::consts::LN_2;
            let of_row = square.entropy() + power * (0.5 * mean_ln + 0.5 + LN_SQRT_2PI);
            (ln_determinant + mean_ln, entropy + of_row)
        })
    }

    /// The divergence from `other`, where `relative` is the ratio of the scales' factors.
    fn divergence(self, other: Self, relative: &Cholesky) -> f64 {
        let of_row = |i: usize| self.diagonal(i).0.kl_divergence(&other.diagonal(i).0);
        let of_scale = self.degrees * (relative.trace() - self.dim as f64)
            - other.degrees * relative.ln_determinant();
        ((0..self.dim).map(of_row).sum::<f64>() + 0.5 * of_scale).max(0.0)
    }
}

macro_rules! wishart_family {
    ($(#[$attribute:meta])* $type:ident, reversed: $reversed:literal) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq, Serialize)]
        pub struct $type {
            degrees: f64,
            factor: Cholesky,
        }

        load_through_new!($type::from_factor { degrees: f64, factor: Cholesky });

        impl $type {
            /// From a positive definite scale, and more degrees of freedom than its rows less one.
            pub fn new(degrees: f64, scale: ArrayView2<f64>) -> Result<Self> {
                Self::from_factor(degrees, Cholesky::new(scale, "scale")?)
            }

            /// From the Cholesky factor of the scale.
            pub fn from_factor(degrees: f64, factor: Cholesky) -> Result<Self> {
                let least = factor.dim() as f64 - 1.0;
                Domain::Positive.check(least + 1.0, || "the size of `scale`".into())?;
                if degrees > least && degrees.is_finite() {
                    return Ok(Self { degrees, factor });
                }
                Err(Error::out_of_range("`degrees`", degrees, format!("finite and above {least}")))
            }

            /// The degrees of freedom.
            pub fn degrees(&self) -> f64 {
                self.degrees
            }

            /// The scale matrix.
            pub fn scale(&self) -> Array2<f64> {
                self.factor.matrix()
            }

            /// The Cholesky factor of the scale.
            pub fn factor(&self) -> &Cholesky {
                &self.factor
            }

            /// The number of rows of a value.
            pub fn dim(&self) -> usize {
                self.factor.dim()
            }

            /// The log density of a symmetric matrix; `-inf` unless it is positive definite.
            pub fn ln_density(&self, x: ArrayView2<f64>) -> Result<f64> {
                Ok(factor_of(x, self.dim())?.map_or(f64::NEG_INFINITY, |x| self.ln_density_at(&x)))
            }

            fn bartlett(&self) -> Bartlett {
                Bartlett { degrees: self.degrees, dim: self.dim(), reversed: $reversed }
            }

            /// The log Jacobian of scaling a symmetric matrix by the factor on both sides.
            fn ln_stretch(&self) -> f64 {
                0.5 * (self.dim() + 1) as f64 * self.factor.ln_determinant()
            }
        }

        impl Distribution<Array2<f64>> for $type {
            fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Array2<f64> {
                self.draw_factor(rng).matrix()
            }
        }

        divergence!($type, |p, q| {
            if p.dim() != q.dim() {
                return f64::INFINITY;
            }
            let (under, over) = if $reversed { (p, q) } else { (q, p) };
            p.bartlett().divergence(q.bartlett(), &under.factor.solve_factor(&over.factor))
        });
    };
}

wishart_family! {
    /// The distribution of the sum of the outer products of `degrees` normal vectors with mean zero
    /// and covariance `scale`.
    Wishart, reversed: false
}

wishart_family! {
    /// The distribution of the inverse of a Wishart matrix whose scale is the inverse of `scale`.
    InverseWishart, reversed: true
}

impl Wishart {
    fn ln_density_at(&self, x: &Cholesky) -> f64 {
        self.bartlett().ln_density(&self.factor.solve_factor(x)) - self.ln_stretch()
    }

    /// The Cholesky factor of one draw.
    pub fn draw_factor<R: Rng + ?Sized>(&self, rng: &mut R) -> Cholesky {
        self.factor.times_factor(&self.bartlett().draw(rng))
    }

    /// The mean.
    pub fn mean(&self) -> Array2<f64> {
        self.scale() * self.degrees
    }

    /// The variance of each entry.
    pub fn variance(&self) -> Array2<f64> {
        let s = self.scale();
        Array2::from_shape_fn(s.dim(), |(i, j)| {
            self.degrees * (s[[i, j]].square() + s[[i, i]] * s[[j, j]])
        })
    }

    /// The mode, with more degrees of freedom than one more than the rows.
    pub fn mode(&self) -> Option<Array2<f64>> {
        let excess = self.degrees - (self.dim() + 1) as f64;
        (excess > 0.0).then(|| self.scale() * excess)
    }

    /// The entropy in nats.
    pub fn entropy(&self) -> f64 {
        self.bartlett().mean_ln_determinant_and_entropy().1 + self.ln_stretch()
    }
}

impl InverseWishart {
    pub(super) fn ln_density_at(&self, x: &Cholesky) -> f64 {
        self.bartlett().ln_density(&x.solve_factor(&self.factor)) + self.ln_stretch()
            - (self.dim() + 1) as f64 * x.ln_determinant()
    }

    /// The Cholesky factor of one draw.
    pub fn draw_factor<R: Rng + ?Sized>(&self, rng: &mut R) -> Cholesky {
        self.factor.times_factor(&self.bartlett().draw(rng).inverse_factor())
    }

    /// The mean, with more degrees of freedom than one more than the rows.
    pub fn mean(&self) -> Option<Array2<f64>> {
        let excess = self.degrees - (self.dim() + 1) as f64;
        (excess > 0.0).then(|| self.scale() / excess)
    }

    /// The variance of each entry, with more degrees of freedom than three more than the rows.
    pub fn variance(&self) -> Option<Array2<f64>> {
        let (mean, spare) = (self.mean()?, self.degrees - self.dim() as f64);
        let of_entry = |(i, j): (usize, usize)| {
            let sum =
                (spare + 1.0) * mean[[i, j]].square() + (spare - 1.0) * mean[[i, i]] * mean[[j, j]];
            sum / spare / (spare - 3.0)
        };
        (spare > 3.0).then(|| Array2::from_shape_fn(mean.dim(), of_entry))
    }

    /// The mode.
    pub fn mode(&self) -> Array2<f64> {
        self.scale() / (self.degrees + (self.dim() + 1) as f64)
    }

    /// The mean of the log determinant.
    pub fn mean_ln_determinant(&self) -> f64 {
        self.factor.ln_determinant() - self.bartlett().mean_ln_determinant_and_entropy().0
    }

    /// The entropy in nats.
    pub fn entropy(&self) -> f64 {
        self.bartlett().mean_ln_determinant_and_entropy().1 - self.ln_stretch()
            + (self.dim() + 1) as f64 * self.mean_ln_determinant()
    }
}
