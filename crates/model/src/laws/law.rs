use std::sync::Arc;

use posterity_core::{ChainRng, Error, Result};
use posterity_distributions::{AnyUnivariate, Domain, Support};
use posterity_math::Real;

use crate::recording::RecordedLaw;
use crate::space::Space;
use crate::{Builder, Expr, Operand, Shape};

/// A distribution whose parameters may be expressions of a model.
#[derive(Clone)]
pub struct Law<'m> {
    pub(super) rule: Arc<dyn Rule>,
    pub(super) args: Vec<Operand<'m>>,
}

/// A kind of law, apart from its arguments.
pub(crate) trait Rule: Send + Sync {
    /// The name and domain of each argument.
    fn parameters(&self) -> Vec<(&'static str, Domain)>;

    /// Whether argument `index` may have the shape `given` when the variable has `shape`.
    fn accepts(&self, _index: usize, given: Shape, shape: Shape) -> bool {
        given == Shape::Scalar || given == shape
    }

    fn space<'m>(&self, args: &[Expr<'m>]) -> Space<'m>;

    /// The log density of each independent draw in `x`, given valid arguments and `x` in the space.
    fn formula<'m>(&self, args: &[Expr<'m>], x: Expr<'m>) -> Expr<'m>;

    /// Fills `out` with a draw. An argument of length one serves every element.
    fn draw(&self, args: &[&[f64]], rng: &mut ChainRng, out: &mut [f64]) -> Result<()>;

    /// The log probability from `lower` to `upper`, both included, for each element. A law without
    /// this cannot be truncated or censored.
    fn ln_within<'m>(&self, _args: &[Expr<'m>], _ends: Ends<Expr<'m>>) -> Option<Expr<'m>> {
        None
    }

    /// The distribution of element `i`.
    fn member(&self, _args: &[&[f64]], _i: usize) -> Result<AnyUnivariate> {
        Err(super::partial::unsupported())
    }

    fn is_proper(&self) -> bool {
        true
    }

    /// How the law shifts and stretches, if it does so on the whole line.
    fn location_and_scale(&self) -> Option<LocationAndScale> {
        None
    }
}

/// The lower and the upper end of an interval, where it has them.
pub(crate) type Ends<T> = [Option<T>; 2];

pub(crate) struct LocationAndScale {
    pub location: usize,
    pub scale: usize,
    /// The law, with the same arguments, of the logarithm, if it is that which shifts.
    pub of_logarithm: Option<Arc<dyn Rule>>,
}

impl<'m> Law<'m> {
    pub(super) fn new(rule: impl Rule + 'static, args: Vec<Operand<'m>>) -> Self {
        Self { rule: Arc::new(rule), args }
    }

    /// The log density of each element of `x`, and `-inf` outside the support. A multivariate law
    /// gives one number, and assumes that `x` meets its constraint.
    pub fn ln_density(self, x: Expr<'m>) -> Expr<'m> {
        let m = x.builder;
        let shapes = self.args.iter().map(Operand::shape);
        let shape = std::iter::once(x.shape).chain(shapes).find(|&shape| shape != Shape::Scalar);
        let x = x.broadcast(shape.unwrap_or(Shape::Scalar));
        self.bind(m, "a law's variable", x.shape)
            .map_or_else(|error| m.fail(error), |law| law.ln_density(x))
    }

    /// Records the arguments for the variable `name`, and checks those that are data.
    pub(crate) fn bind(
        self,
        builder: &'m Builder,
        name: &str,
        shape: Shape,
    ) -> Result<BoundLaw<'m>> {
        let mut args = Vec::new();
        for (index, (arg, (parameter, domain))) in
            self.args.into_iter().zip(self.rule.parameters()).enumerate()
        {
            let what = format!("the {parameter} of {name}");
            let arg = arg.record(builder, &what)?;
            if !self.rule.accepts(index, arg.shape, shape) {
                return Err(Error::Shape(format!(
                    "`{name}` is {shape}, but its {parameter} is {}",
                    arg.shape
                )));
            }
            for (i, &value) in arg.values().as_deref().unwrap_or(&[]).iter().enumerate() {
                domain.check(value, || arg.shape.element_name(&what, i))?;
            }
            args.push(arg);
        }
        let law = BoundLaw { rule: self.rule, args };
        law.space().check_shape(name, shape)?;
        Ok(law)
    }
}

/// A law whose arguments have been recorded.
pub(crate) struct BoundLaw<'m> {
    rule: Arc<dyn Rule>,
    args: Vec<Expr<'m>>,
}

/// A law taken apart into its location and the law of the deviation from it.
pub(crate) struct Located<'m> {
    pub location: Expr<'m>,
    pub scale: Expr<'m>,
    pub deviation: BoundLaw<'m>,
    pub on_log_scale: bool,
}

impl<'m> BoundLaw<'m> {
    pub fn space(&self) -> Space<'m> {
        self.rule.space(&self.args)
    }

    pub fn recorded(&self) -> RecordedLaw {
        RecordedLaw {
            rule: Arc::clone(&self.rule),
            args: self.args.iter().map(|arg| arg.id).collect(),
        }
    }

    /// The log density of an `x` that is known to be in the space.
    pub fn ln_density_inside(&self, x: Expr<'m>) -> Expr<'m> {
        self.guard_arguments(self.rule.formula(&self.args, x))
    }

    /// The log density of any `x`.
    pub fn ln_density(&self, x: Expr<'m>) -> Expr<'m> {
        self.guard_arguments(guard_support(&*self.rule, &self.args, x))
    }

    /// Rejects points at which an argument leaves its domain. The compiler drops the checks that
    /// it can prove idle.
    fn guard_arguments(&self, ln_density: Expr<'m>) -> Expr<'m> {
        let (valid, invalid) = (ln_density.constant(0.0), ln_density.constant(f64::NEG_INFINITY));
        let unknown =
            self.args.iter().zip(self.rule.parameters()).filter(|(arg, _)| arg.values().is_none());
        unknown.fold(ln_density, |ln_density, (&arg, (_, domain))| {
            let penalty = match domain {
                Domain::Positive => arg.if_positive(valid, invalid),
                Domain::NonNegative | Domain::Count => (-arg).if_positive(invalid, valid),
                Domain::Probability => {
                    (-arg).if_positive(invalid, (arg - 1.0).if_positive(invalid, valid))
                }
                _ => return ln_density,
            };
            ln_density
                + if [Shape::Scalar, ln_density.shape].contains(&penalty.shape) {
                    penalty
                } else {
                    penalty.sum()
                }
        })
    }

    pub fn split_location(&self) -> Option<Located<'m>> {
        let LocationAndScale { location, scale, of_logarithm } = self.rule.location_and_scale()?;
        let mut args = self.args.clone();
        args[location] = args[location].constant(0.0);
        Some(Located {
            location: self.args[location],
            scale: self.args[scale],
            on_log_scale: of_logarithm.is_some(),
            deviation: BoundLaw {
                rule: of_logarithm.unwrap_or_else(|| Arc::clone(&self.rule)),
                args,
            },
        })
    }
}

/// The formula where `x` is within its bounds, and `-inf` elsewhere.
pub(super) fn guard_support<'m>(rule: &dyn Rule, args: &[Expr<'m>], x: Expr<'m>) -> Expr<'m> {
    let Space::Elements(Support { lower, upper, integer }) = rule.space(args) else {
        return rule.formula(args, x);
    };
    // Outside, the formula is taken at a harmless point, or its gradient could be NaN.
    let (outside, harmless) = match (lower, upper) {
        (None, None) => return rule.formula(args, x),
        (Some(lower), None) => (lower - x, lower + 1.0),
        (None, Some(upper)) => (x - upper, upper - 1.0),
        (Some(lower), Some(upper)) => {
            ((lower - x).max(x - upper), if integer { lower } else { (lower + upper) * 0.5 })
        }
    };
    if outside.values().is_some_and(|values| values.iter().all(|&value| value <= 0.0)) {
        return rule.formula(args, x);
    }
    outside.if_positive(
        x.constant(f64::NEG_INFINITY),
        rule.formula(args, outside.if_positive(harmless, x)),
    )
}

/// Element `i` of an argument that may be a scalar.
pub(super) fn element(arg: &[f64], i: usize) -> f64 {
    arg[i.min(arg.len() - 1)]
}
