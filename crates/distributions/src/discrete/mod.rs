//! Families of counts. A file holds one family with its logit or log form.

mod bernoulli;
mod binomial;
mod negative_binomial;
mod poisson;

pub use bernoulli::{Bernoulli, BernoulliLogit};
pub use binomial::{Binomial, BinomialLogit};
pub use negative_binomial::{NegativeBinomial, NegativeBinomialLog};
pub use poisson::{Poisson, PoissonLog};
use posterity_math::{Real, special};

use crate::formula::{Formula, LARGE, draws, family, guarded_ln, repeated};
use crate::{Support, variates};
