use ndarray::{Array1, Array2, ArrayView2, Axis};
use posterity_math::special::ln_minus_digamma;

use super::heavy_tails::{MOST_PASSES, best_degrees, collapsed};
use super::vector::check_rows;
use super::*;
use crate::{
    Cholesky, Domain, InverseWishart, Lkj, MultivariateNormal, MultivariateT, NormalInverseWishart,
    Wishart, checks,
};

/// The weighted mean of the rows and the factor of their weighted covariance.
fn weighted_normal(rows: ArrayView2<f64>, weights: &Array1<f64>) -> Result<(Vec<f64>, Cholesky)> {
    let shares = weights / weights.sum();
    let mut centred = &rows - &rows.row(0);
    let shift = shares.dot(&centred);
    centred -= &shift;
    centred *= &shares.mapv(f64::sqrt).insert_axis(Axis(1));
    let factor = Cholesky::if_definite(centred.t().dot(&centred).view(), "the covariance")?;
    let flat = || no_maximum("the rows do not vary in every direction");
    Ok(((shift + rows.row(0)).to_vec(), factor.ok_or_else(flat)?))
}

impl MultivariateNormal {
    /// The maximum-likelihood fit to rows.
    pub fn fit(rows: ArrayView2<f64>) -> Result<Self> {
        check_rows(rows, Domain::Finite)?;
        let (mean, factor) = weighted_normal(rows, &Array1::ones(rows.nrows()))?;
        Self::from_factor(mean, factor)
    }
}

impl MultivariateT {
    /// The maximum-likelihood fit to rows. The degrees of freedom stop at 10⁶.
    pub fn fit(rows: ArrayView2<f64>) -> Result<Self> {
        let origin = Array1::from(MultivariateNormal::fit(rows)?.mean().to_vec());
        let rows = (&rows - &origin).as_standard_layout().into_owned();
        let mut squares = Array1::<f64>::ones(rows.nrows());
        let mut settle = |degrees: f64| {
            for _ in 0..MOST_PASSES {
                let weights = squares.mapv(|square| (degrees + square).recip());
                let (centre, factor) = weighted_normal(rows.view(), &weights)?;
                let mut change: f64 = 0.0;
                for (square, row) in squares.iter_mut().zip(rows.rows()) {
                    let next = factor.squared_distance(row.as_slice().unwrap_or_default(), &centre);
                    change = change.max((next - *square).abs() / (degrees + next));
                    *square = next;
                }
                if change < 1e-10 {
                    return Ok((squares.to_vec(), centre, factor));
                }
            }
            Err(collapsed())
        };
        let degrees = best_degrees(rows.ncols(), |degrees| Ok(settle(degrees)?.0))?;
        let (_, centre, factor) = settle(degrees)?;
        Self::from_factor(degrees, (origin + Array1::from(centre)).to_vec(), factor)
    }
}

/// The factors of positive definite matrices of one size.
fn factors(matrices: &[Array2<f64>]) -> Result<Vec<Cholesky>> {
    let dim = matrices.first().ok_or_else(no_data)?.nrows();
    let factor = |(i, matrix): (usize, &Array2<f64>)| {
        let name = format!("data[{}]", i + 1);
        posterity_core::check::length(format!("a row of {name}"), matrix.ncols(), dim)?;
        Cholesky::new(matrix.view(), &name)
    };
    matrices.iter().enumerate().map(factor).collect()
}

fn mean_ln_determinant(factors: &[Cholesky]) -> f64 {
    factors.iter().map(Cholesky::ln_determinant).sum::<f64>() / factors.len() as f64
}

impl Wishart {
    /// The maximum-likelihood fit to positive definite matrices.
    pub fn fit(matrices: &[Array2<f64>]) -> Result<Self> {
        let mean_ln = mean_ln_determinant(&factors(matrices)?);
        let sum = matrices[1..].iter().fold(matrices[0].clone(), |sum, matrix| sum + matrix);
        let mean = Cholesky::new((sum / matrices.len() as f64).view(), "the mean")?;
        let (spread, least) = (mean.ln_determinant() - mean_ln, (mean.dim() - 1) as f64);
        if spread < 1e-12 {
            return Err(no_maximum("the matrices do not vary"));
        }
        let slope = |spare: f64| {
            let term =
                |i: f64| ln_minus_digamma(0.5 * (spare + i)) + ((least - i) / (spare + i)).ln_1p();
            (0..mean.dim()).map(|i| term(i as f64)).sum::<f64>() - spread
        };
        let degrees = least + solve(slope, spread.recip());
        Self::from_factor(degrees, mean.scaled(degrees.sqrt().recip()))
    }
}

impl InverseWishart {
    /// The maximum-likelihood fit to positive definite matrices.
    pub fn fit(matrices: &[Array2<f64>]) -> Result<Self> {
        let inverses: Vec<_> = factors(matrices)?.iter().map(Cholesky::inverse).collect();
        let wishart = Wishart::fit(&inverses)?;
        Self::new(wishart.degrees(), wishart.factor().inverse().view())
    }
}

impl Lkj {
    /// The maximum-likelihood fit to correlation matrices.
    pub fn fit(matrices: &[Array2<f64>]) -> Result<Self> {
        let mean_ln = mean_ln_determinant(&factors(matrices)?);
        for (i, matrix) in matrices.iter().enumerate() {
            if let Some(k) = matrix.diag().iter().position(|&entry| !checks::is_one(entry)) {
                let name = format!("data[{}][{1},{1}]", i + 1, k + 1);
                return Err(Error::out_of_range(name, matrix[[k, k]], "1"));
            }
        }
        let dim = Self::new(matrices[0].nrows(), 1.0)?.dim();
        if mean_ln >= 0.0 {
            return Err(no_maximum("every matrix is the identity"));
        }
        let expected =
            |shape| Self::new(dim, shape).map_or(f64::NAN, |lkj| lkj.mean_ln_determinant());
        Self::new(dim, solve(|shape| mean_ln - expected(shape), 1.0))
    }
}

impl NormalInverseWishart {
    /// The maximum-likelihood fit to means with their covariances.
    pub fn fit(normals: &[MultivariateNormal]) -> Result<Self> {
        let covariances: Vec<_> = normals.iter().map(MultivariateNormal::covariance).collect();
        let covariance = InverseWishart::fit(&covariances)?;
        let (origin, dim) = (ndarray::aview1(normals[0].mean()), covariance.dim());
        let (mut precision, mut pull) = (Array2::zeros((dim, dim)), Array1::zeros(dim));
        for normal in normals {
            let inverse = normal.factor().inverse();
            pull += &inverse.dot(&(&ndarray::aview1(normal.mean()) - &origin));
            precision += &inverse;
        }
        let mut shift = pull.to_vec();
        Cholesky::new(precision.view(), "the total precision")?.solve(&mut shift);
        let location = (Array1::from(shift) + origin).to_vec();
        let distance = |normal: &MultivariateNormal| {
            normal.factor().squared_distance(normal.mean(), &location)
        };
        let weight = (dim * normals.len()) as f64 / normals.iter().map(distance).sum::<f64>();
        Self::from_parts(location, weight, covariance)
    }
}
