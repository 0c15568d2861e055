use std::ops::Range;
use std::sync::Arc;

use posterity_core::{ChainRng, Error, Result};
use posterity_distributions::{Domain, Support};
use posterity_math::Real;
use rand::RngExt;

use super::law::{Law, Rule, element, guard_support};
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
        let weighted = self.0.iter().map(|part| {
            guard_support(&*part.rule, &args[part.args.clone()], x) + args[part.weight].ln()
        });
        let total_weight =
            self.0.iter().map(|part| args[part.weight]).reduce(|sum, weight| sum + weight);
        match weighted.reduce(Real::ln_add_exp).zip(total_weight) {
            Some((ln_density, total_weight)) => ln_density - total_weight.ln(),
            None => x.builder.fail(Error::Invalid("a mixture has no components".into())),
        }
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
