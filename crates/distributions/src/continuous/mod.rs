//! Families of real numbers, one a file.

mod beta;
mod cauchy;
mod exponential;
mod gamma;
mod half_cauchy;
mod half_normal;
mod half_student_t;
mod log_normal;
mod normal;
mod student_t;
mod uniform;

use std::f64::consts::{LN_2, PI};

pub use beta::Beta;
pub use cauchy::Cauchy;
pub use exponential::Exponential;
pub use gamma::Gamma;
pub use half_cauchy::HalfCauchy;
pub use half_normal::HalfNormal;
pub use half_student_t::HalfStudentT;
pub use log_normal::LogNormal;
pub use normal::Normal;
use posterity_core::Result;
use posterity_math::Real;
use posterity_math::special::{self, LN_SQRT_2PI};
pub use student_t::StudentT;
pub use uniform::Uniform;

use crate::formula::{Formula, LARGE, draws, family};
use crate::{Support, variates};
