use std::sync::Arc;

use posterity_core::{ChainRng, Error, Result};
use posterity_distributions::Domain;
use posterity_math::special::ln_gamma;

use super::law::{Law, Rule};
use crate::space::Space;
use crate::{Expr, Shape};

impl Law<'_> {
    /// Keeps a vector in increasing order; with a law on positive numbers it is positive ordered.
    ///
    /// With scalar arguments this is the normalised law of sorted draws. When the elements have
    /// different laws it is their product, cut to increasing vectors and not renormalised.
    #[must_use]
    pub fn ordered(self) -> Self {
        Self::new(Ordered(self.rule), self.args)
    }
}

struct Ordered(Arc<dyn Rule>);

impl Rule for Ordered {
    fn parameters(&self) -> Vec<(&'static str, Domain)> {
        self.0.parameters()
    }

    fn space<'m>(&self, args: &[Expr<'m>]) -> Space<'m> {
        match self.0.space(args) {
            Space::Elements(support) | Space::Ordered(support) => Space::Ordered(support),
            other => {
                args[0].builder.fail(Error::Invalid("a multivariate law cannot be ordered".into()));
                other
            }
        }
    }

    fn formula<'m>(&self, args: &[Expr<'m>], x: Expr<'m>) -> Expr<'m> {
        let exchangeable = self.is_proper() && args.iter().all(|arg| arg.shape == Shape::Scalar);
        self.0.formula(args, x).sum()
            + if exchangeable { ln_gamma(x.len() as f64 + 1.0) } else { 0.0 }
    }

    fn draw(&self, args: &[&[f64]], rng: &mut ChainRng, out: &mut [f64]) -> Result<()> {
        const TRIES: usize = 10_000;
        for _ in 0..TRIES {
            self.0.draw(args, rng, out)?;
            if args.iter().all(|arg| arg.len() == 1) {
                out.sort_by(f64::total_cmp);
            }
            if out.is_sorted() {
                return Ok(());
            }
        }
        Err(Error::Numerical(format!(
            "none of {TRIES} draws of its elements was in increasing order"
        )))
    }

    fn is_proper(&self) -> bool {
        self.0.is_proper()
    }
}
