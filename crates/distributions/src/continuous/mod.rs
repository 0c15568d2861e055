//! Families of real numbers, one a file.

mod beta;
mod cauchy;
mod chi_squared;
mod exponential;
mod gamma;
mod gumbel;
mod half_cauchy;
mod half_normal;
mod half_student_t;
mod inverse_gamma;
mod laplace;
mod log_normal;
mod logistic;
mod normal;
mod pareto;
mod student_t;
mod uniform;
mod von_mises;
mod weibull;

use std::f64::consts::{EULER_GAMMA, LN_2, PI, TAU};

pub use beta::Beta;
pub use cauchy::Cauchy;
pub use chi_squared::ChiSquared;
pub use exponential::Exponential;
pub use gamma::Gamma;
pub use gumbel::Gumbel;
pub use half_cauchy::HalfCauchy;
pub use half_normal::HalfNormal;
pub use half_student_t::HalfStudentT;
pub use inverse_gamma::InverseGamma;
pub use laplace::Laplace;
pub use log_normal::LogNormal;
pub use logistic::Logistic;
pub use normal::Normal;
pub use pareto::Pareto;
use posterity_core::Result;
use posterity_math::Real;
use posterity_math::special::Side::{Lower, Upper};
use posterity_math::special::{self, LN_SQRT_2PI, Side, Tail, exp_excess, ln_ratio};
pub use student_t::StudentT;
pub use uniform::Uniform;
pub use von_mises::VonMises;
pub use weibull::Weibull;

use crate::formula::{Formula, LARGE, divergence, draws, family, from_formula, same_as};
use crate::{Moments, Support, Univariate, inversion, variates};

/// The tail where the cumulative hazard, `-ln P(X > x)`, has this logarithm.
fn hazard_tail(ln_hazard: f64) -> Tail {
    if ln_hazard < -40.0 {
        Tail::from_ln(Lower, ln_hazard)
    } else {
        Tail::from_ln(Upper, -ln_hazard.exp())
    }
}

/// The inverse of [`hazard_tail`].
fn ln_hazard(tail: Tail) -> f64 {
    if tail.ln(Lower) < -40.0 { tail.ln(Lower) } else { (-tail.ln(Upper)).ln() }
}
