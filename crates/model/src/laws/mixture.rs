use std::ops::Range;
use std::sync::Arc;

use posterity_core::{ChainRng, Error, Result};
use posterity_distributions::{self as families, AnyUnivariate, Domain, Support};
use posterity_math::Real;
use rand::RngExt;

use super::law::{Ends, Law, Rule, element, guard_support};
use crate::space::Space;
use crate::{Expr, Operand};

/// Each element comes from one of the univariate `components`, chosen in proportion to its weight.
/// The choice is summed out.
pub fn mixture<'m, W: Into<Operand<'m>>>(
    components: impl IntoIterator<Item = (W, Law<'m>)>,
) -> Law<'m> {
    let (mut args, mut parts) = (Vec::new(), Vec::new());
    for (weight, law) in components {
        let start = args.len();
        args.push(weight.into());
        args.extend(law.args);
        parts.push(Component { weight: start, args: start + 1..args.len(), rule: law.rule });
    }
    Law::new(Mixture(parts), args)
}

struct Mixture(Vec<Component>);

struct Component {
    weight: usize,
    args: Range<usize>,
    rule: Arc<dyn Rule>,
}

impl Mixture {
    /// The log of the weighted mean of one quantity for each component, given their logs.
    fn ln_mean<'m>(
        &self,
        args: &[Expr<'m>],
        each: impl IntoIterator<Item = Expr<'m>>,
    ) -> Option<Expr<'m>> {
        let weights = self.0.iter().map(|part| args[part.weight]);
        let weighted = each.into_iter().zip(weights.clone()).map(|(ln, weight)| ln + weight.ln());
        Some(weighted.reduce(Real::ln_add_exp)? - weights.reduce(|sum, weight| sum + weight)?.ln())
    }
}

impl Rule for Mixture {
    fn parameters(&self) -> Vec<(&'static str, Domain)> {
        self.0
            .iter()
            .flat_map(|part| {
                [("weight", Domain::NonNegative)].into_iter().chain(part.rule.parameters())
            })
            .collect()
    }

    /// The hull of the components' supports.
    fn space<'m>(&self, args: &[Expr<'m>]) -> Space<'m> {
        let supports =
            self.0.iter().filter_map(|part| match part.rule.space(&args[part.args.clone()]) {
                Space::Elements(support) => Some(support),
                _ => {
                    args[0].builder.fail(Error::Invalid(
                        "the components of a mixture must be univariate".into(),
                    ));
                    None
                }
            });
        let hull = supports.reduce(|a, b| Support {
            lower: a.lower.zip(b.lower).map(|(a, b)| a.min(b)),
            upper: a.upper.zip(b.upper).map(|(a, b)| a.max(b)),
            integer: a.integer && b.integer,
        });
        hull.map_or(Space::REAL, Space::Elements)
    }

    fn formula<'m>(&self, args: &[Expr<'m>], x: Expr<'m>) -> Expr<'m> {
        let ln_densities =
            self.0.iter().map(|part| guard_support(&*part.rule, &args[part.args.clone()], x));
        self.ln_mean(args, ln_densities)
            .unwrap_or_else(|| x.builder.fail(Error::Invalid("a mixture has no components".into())))
    }

    fn ln_within<'m>(&self, args: &[Expr<'m>], ends: Ends<Expr<'m>>) -> Option<Expr<'m>> {
        let each = self.0.iter().map(|part| part.rule.ln_within(&args[part.args.clone()], ends));
        self.ln_mean(args, each.collect::<Option<Vec<_>>>()?)
    }

    fn member(&self, args: &[&[f64]], i: usize) -> Result<AnyUnivariate> {
        let weights: Vec<f64> = self.0.iter().map(|part| element(args[part.weight], i)).collect();
        let members = self.0.iter().map(|part| part.rule.member(&args[part.args.clone()], i));
        Ok(Box::new(families::Mixture::new(&weights, members.collect::<Result<Vec<_>>>()?)?))
    }

    fn draw(&self, args: &[&[f64]], rng: &mut ChainRng, out: &mut [f64]) -> Result<()> {
        for (i, out) in out.iter_mut().enumerate() {
            let weight = |part: &Component| element(args[part.weight], i);
            let total = Domain::Positive
                .check(self.0.iter().map(weight).sum(), || "the total weight".into())?;
            let mut left = rng.random::<f64>() * total;
            let reached = self.0.iter().filter(|part| weight(part) > 0.0).take_while(|part| {
                let is_reached = left >= 0.0;
                left -= weight(part);
                is_reached
            });
            let chosen = reached.last().expect("the total weight is positive");
            let own: Vec<&[f64]> = args[chosen.args.clone()]
                .iter()
                .map(|arg| if arg.len() == 1 { arg } else { &arg[i..=i] })
                .collect();
            chosen.rule.draw(&own, rng, std::slice::from_mut(out))?;
        }
        Ok(())
    }

    fn is_proper(&self) -> bool {
        self.0.iter().all(|part| part.rule.is_proper())
    }
}
