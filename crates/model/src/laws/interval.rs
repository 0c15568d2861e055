//! The log probability of an interval, as an expression.

use std::marker::PhantomData;

use posterity_core::Result;
use posterity_distributions::{Domain, Family, Univariate};
use posterity_math::Real;
use rand::distr::Distribution;

use super::law::Ends;
use crate::{Expr, Operation, Shape};

/// A family whose members have tails.
pub(super) trait Member<const N: usize>:
    Family<N> + Univariate + Distribution<f64> + Send + Sync + 'static
{
}

impl<F: Family<N> + Univariate + Distribution<f64> + Send + Sync + 'static, const N: usize>
    Member<N> for F
{
}

pub(super) fn ln_within<'m, F: Member<N>, const N: usize>(
    parameters: [Expr<'m>; N],
    ends: Ends<Expr<'m>>,
) -> Expr<'m> {
    let support = F::support(parameters);
    if let [Some(lower), None] = ends {
        let clears = |bound: Expr| {
            (lower - bound).values().is_some_and(|all| all.iter().all(|&gap| gap > 0.0))
        };
        if support.lower.is_none_or(clears)
            && let Some(formula) = F::survival_formula(parameters, lower)
        {
            return formula;
        }
    }
    by_tails::<F, F, N>(parameters, ends, F::from_parameters)
}

/// The same from the tails of `member`, which takes the parameters of `F`.
pub(super) fn by_tails<'m, F: Member<N>, M: Univariate + 'static, const N: usize>(
    parameters: [Expr<'m>; N],
    ends: Ends<Expr<'m>>,
    member: fn([f64; N]) -> Result<M>,
) -> Expr<'m> {
    let m = parameters[0].builder;
    let ends = [(ends[0], f64::NEG_INFINITY), (ends[1], f64::INFINITY)]
        .map(|(end, far)| end.unwrap_or_else(|| m.data(0.0).constant(far)));
    let inputs: Vec<Expr> = parameters.into_iter().chain(ends).collect();
    let shapes = || inputs.iter().map(|input| input.shape);
    let shape = shapes().find(|&shape| shape != Shape::Scalar).unwrap_or(Shape::Scalar);
    let operation = LnWithin::<F, M, N> {
        member,
        unknown: inputs.iter().map(|input| input.values().is_none()).collect(),
        family: PhantomData,
    };
    m.call(operation, inputs.iter().map(|input| input.broadcast(shape)), shape)
}

/// Its input is each parameter and then the two ends, all as long as the output.
///
/// The derivative of a tail in a shape has no closed form, so parameters take central differences,
/// good to about nine digits. The density itself is exact, so no sampler is biased by that.
struct LnWithin<F, M, const N: usize> {
    member: fn([f64; N]) -> Result<M>,
    unknown: Vec<bool>,
    family: PhantomData<fn() -> F>,
}

impl<F: Member<N>, M: Univariate, const N: usize> LnWithin<F, M, N> {
    fn at(&self, parameters: [f64; N], [lower, upper]: [f64; 2]) -> f64 {
        (self.member)(parameters).map_or(f64::NAN, |member| {
            let below = if member.bounds().integer { lower.ceil() - 1.0 } else { lower };
            member.ln_probability_between(below, upper)
        })
    }

    fn element(input: &[f64], i: usize) -> ([f64; N], [f64; 2]) {
        let of = |k: usize| input[k * (input.len() / (N + 2)) + i];
        (std::array::from_fn(of), [of(N), of(N + 1)])
    }

    /// A change in parameter `k` over which the distribution changes appreciably.
    fn unit(parameters: [f64; N], k: usize) -> f64 {
        let (value, support) = (parameters[k], F::support(parameters));
        let width = support.highest() - support.lowest();
        match (F::PARAMETERS[k].1, F::LOCATION_AND_SCALE) {
            (Domain::Finite, Some((_, scale))) => parameters[scale],
            (Domain::Finite, None) if width.is_finite() && !support.integer => width,
            (Domain::Finite, None) => 1.0,
            (Domain::Probability, _) => value.min(1.0 - value),
            (Domain::Count, _) => 0.0,
            _ => value,
        }
    }
}

impl<F: Member<N>, M: Univariate + 'static, const N: usize> Operation for LnWithin<F, M, N> {
    fn forward(&self, input: &[f64], output: &mut [f64], _: &mut [f64]) {
        for (i, result) in output.iter_mut().enumerate() {
            let (parameters, ends) = Self::element(input, i);
            *result = self.at(parameters, ends);
        }
    }

    fn backward(
        &self,
        input: &[f64],
        output: &[f64],
        weights: &[f64],
        gradient: &mut [f64],
        _: &mut [f64],
    ) {
        for (i, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0) {
            let (parameters, ends) = Self::element(input, i);
            let slope_in_parameter = |k: usize| {
                let step = 4e-6 * Self::unit(parameters, k);
                let (mut down, mut up) = (parameters, parameters);
                (down[k], up[k]) = (down[k] - step, up[k] + step);
                let span = up[k] - down[k];
                if span > 0.0 { (self.at(up, ends) - self.at(down, ends)) / span } else { 0.0 }
            };
            let slope_in_end = |end: usize| match (self.member)(parameters) {
                Ok(member) if !member.bounds().integer => {
                    [-1.0, 1.0][end] * (member.ln_density(ends[end]) - output[i]).exp()
                }
                _ => 0.0,
            };
            for k in (0..N + 2).filter(|&k| self.unknown[k]) {
                let slope = if k < N { slope_in_parameter(k) } else { slope_in_end(k - N) };
                gradient[k * output.len() + i] += weight * slope;
            }
        }
    }
}
