//! Priors as users write them: `x=normal(0, 1)`.

use std::fmt;
use std::str::FromStr;

use posterity_core::{Error, Result};
use posterity_diagnostics::text::Precision;
use posterity_model::Expr;
use posterity_model::laws::{self, Law};
use serde::Serialize;

use super::formula::{Token, Tokens};
use super::suggest::unknown;

/// A prior in place of a default, parsed from `TERM=DISTRIBUTION`, on the data's own scale.
///
/// `TERM` is a variable's name, a factor's (for all its levels), `sd` (for all group standard
/// deviations) or `cor`. `DISTRIBUTION` is one of `normal(mean, sd)`,
/// `student_t(degrees, location, scale)`, `cauchy(location, scale)`, `uniform(lower, upper)`, `flat`,
/// `half_normal(scale)`, `half_student_t(degrees, scale)`, `half_cauchy(scale)`, `exponential(rate)`,
/// `gamma(shape, rate)`, `log_normal(log_mean, log_sd)` and, for correlations, `lkj(concentration)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Prior {
    pub(super) term: String,
    pub(super) distribution: Distribution,
}

/// The prior that a part of a regression has, whether given or by default.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PriorInUse {
    /// The variable.
    pub term: String,
    /// Its distribution, on the data's own scale.
    pub distribution: String,
    /// Whether it is the default.
    pub is_default: bool,
    /// What qualifies it, such as where the predictors are taken.
    pub remark: Option<&'static str>,
}

impl fmt::Display for PriorInUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ~ {}", self.term, self.distribution)?;
        let remark = if self.is_default { self.remark } else { Some("as given") };
        remark.map_or(Ok(()), |remark| write!(f, ", {remark}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Normal,
    StudentT,
    Cauchy,
    Uniform,
    Flat,
    HalfNormal,
    HalfStudentT,
    HalfCauchy,
    Exponential,
    Gamma,
    LogNormal,
    Lkj,
}

const KINDS: [(Kind, &str, &[&str]); 12] = [
    (Kind::Normal, "normal", &["mean", "sd"]),
    (Kind::StudentT, "student_t", &["degrees", "location", "scale"]),
    (Kind::Cauchy, "cauchy", &["location", "scale"]),
    (Kind::Uniform, "uniform", &["lower", "upper"]),
    (Kind::Flat, "flat", &[]),
    (Kind::HalfNormal, "half_normal", &["scale"]),
    (Kind::HalfStudentT, "half_student_t", &["degrees", "scale"]),
    (Kind::HalfCauchy, "half_cauchy", &["scale"]),
    (Kind::Exponential, "exponential", &["rate"]),
    (Kind::Gamma, "gamma", &["shape", "rate"]),
    (Kind::LogNormal, "log_normal", &["log_mean", "log_sd"]),
    (Kind::Lkj, "lkj", &["concentration"]),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Distribution {
    pub kind: Kind,
    pub arguments: [f64; 3],
}

impl Distribution {
    pub fn new(kind: Kind, arguments: &[f64]) -> Self {
        Self { kind, arguments: std::array::from_fn(|k| arguments.get(k).copied().unwrap_or(0.0)) }
    }

    /// The law of `shift + x / unit`, if it is one of the same kind.
    pub fn moved<'m>(self, shift: Expr<'m>, unit: f64) -> Option<Law<'m>> {
        let [a, b, c] = self.arguments;
        Some(match self.kind {
            Kind::Normal => laws::normal(shift + a / unit, b / unit),
            Kind::StudentT => laws::student_t(a, shift + b / unit, c / unit),
            Kind::Cauchy => laws::cauchy(shift + a / unit, b / unit),
            Kind::Uniform => laws::uniform(shift + a / unit, shift + b / unit),
            Kind::Flat => laws::flat().into(),
            _ => return None,
        })
    }

    /// The law of `x / unit`, given that `x` is positive.
    pub fn positive<'m>(self, unit: f64) -> Law<'m> {
        let [a, b, c] = self.arguments;
        match self.kind {
            Kind::HalfNormal => laws::half_normal(a / unit),
            Kind::Normal if a == 0.0 => laws::half_normal(b / unit),
            Kind::HalfStudentT => laws::half_student_t(a, b / unit),
            Kind::StudentT if b == 0.0 => laws::half_student_t(a, c / unit),
            Kind::HalfCauchy => laws::half_cauchy(a / unit),
            Kind::Cauchy if a == 0.0 => laws::half_cauchy(b / unit),
            Kind::Exponential => laws::exponential(a * unit),
            Kind::Gamma => laws::gamma(a, b * unit),
            Kind::LogNormal => laws::log_normal(a - unit.ln(), b),
            Kind::Uniform => laws::uniform(a.max(0.0) / unit, b / unit),
            Kind::Flat | Kind::Lkj => laws::flat().above(0.0).into(),
            Kind::Normal => laws::normal(a / unit, b / unit).above(0.0),
            Kind::StudentT => laws::student_t(a, b / unit, c / unit).above(0.0),
            Kind::Cauchy => laws::cauchy(a / unit, b / unit).above(0.0),
        }
    }
}

impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, name, parameters) = KINDS[self.kind as usize];
        let number = |&value: &f64| {
            let text = Precision::significant(value, 4).format(value);
            // A number that someone typed is shown as typed.
            Some((value + 0.0).to_string()).filter(|short| short.len() <= 8).unwrap_or(text)
        };
        let arguments: Vec<String> =
            self.arguments[..parameters.len()].iter().map(number).collect();
        if arguments.is_empty() {
            f.write_str(name)
        } else {
            write!(f, "{name}({})", arguments.join(", "))
        }
    }
}

impl FromStr for Prior {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (term, law) = text.rsplit_once(['=', '~']).ok_or_else(|| {
            Error::Invalid(format!("the prior `{text}` is not of the form `x=normal(0, 1)`"))
        })?;
        let mut tokens = Tokens::new("prior", law)?;
        let mut name = tokens.name("a distribution")?.to_owned();
        while tokens.take('-') {
            name += tokens.name("a distribution")?;
        }
        let letters =
            |name: &str| name.to_lowercase().replace('_', "").replace("studentt", "student");
        let &(kind, name, parameters) = KINDS
            .iter()
            .find(|kind| letters(kind.1) == letters(&name))
            .ok_or_else(|| unknown("distribution", &name, KINDS.map(|kind| kind.1)))?;
        let mut arguments = Vec::new();
        if tokens.take('(') && !tokens.take(')') {
            loop {
                let sign = if tokens.take('-') { -1.0 } else { 1.0 };
                let Token::Number(number) = tokens.peek(0) else {
                    return Err(tokens.unexpected("a number"));
                };
                arguments.push(sign * number);
                tokens.advance();
                if !tokens.take(',') {
                    break tokens.expect(')')?;
                }
            }
        }
        if tokens.peek(0) != Token::End {
            return Err(tokens.unexpected("nothing more"));
        }
        if arguments.len() != parameters.len() {
            return Err(Error::Invalid(format!(
                "the prior `{text}` must have the form `{name}({})`",
                parameters.join(", ")
            )));
        }
        for (&parameter, &value) in parameters.iter().zip(&arguments) {
            let least = match parameter {
                "mean" | "location" | "log_mean" | "lower" => continue,
                "upper" => arguments[0],
                _ => 0.0,
            };
            if value <= least {
                return Err(Error::out_of_range(
                    format!("the {parameter} in the prior `{text}`"),
                    value,
                    format!("above {least}"),
                ));
            }
        }
        Ok(Self {
            term: term.trim().replace('`', ""),
            distribution: Distribution::new(kind, &arguments),
        })
    }
}

/// Hands out the given priors, and keeps the list of all that are in use.
pub(super) struct Chooser<'a> {
    given: &'a [Prior],
    known: Vec<String>,
    pub in_use: Vec<PriorInUse>,
}

impl<'a> Chooser<'a> {
    pub fn new(given: &'a [Prior]) -> Result<Self> {
        match given
            .iter()
            .enumerate()
            .find(|(at, prior)| given[..*at].iter().any(|other| same(&other.term, &prior.term)))
        {
            Some((_, prior)) => {
                Err(Error::Duplicate { kind: "prior for", name: prior.term.clone() })
            }
            None => Ok(Self { given, known: Vec::new(), in_use: Vec::new() }),
        }
    }

    /// The prior given for the first of `names` that has one.
    pub fn given(&mut self, names: &[&str]) -> Result<Option<Distribution>> {
        self.known.extend(names.iter().map(|&name| name.into()));
        let Some(prior) =
            names.iter().find_map(|name| self.given.iter().find(|prior| same(&prior.term, name)))
        else {
            return Ok(None);
        };
        let is_correlation = names.last() == Some(&"cor") && names[0].starts_with("cor(");
        if is_correlation != (prior.distribution.kind == Kind::Lkj) {
            return Err(Error::Invalid(format!(
                "`{}` cannot have the prior {}: `lkj` is for correlations, and they take no other",
                prior.term, prior.distribution
            )));
        }
        Ok(Some(prior.distribution))
    }

    /// Lists `given`, or else `default`, as the prior of `term`, and returns it.
    pub fn settle(
        &mut self,
        term: &str,
        given: Option<Distribution>,
        default: Distribution,
        remark: Option<&'static str>,
    ) -> Distribution {
        let distribution = given.unwrap_or(default);
        self.in_use.push(PriorInUse {
            term: term.into(),
            distribution: distribution.to_string(),
            is_default: given.is_none(),
            remark: remark.filter(|_| given.is_none()),
        });
        distribution
    }

    /// Refuses a prior for something that the model does not have.
    pub fn finish(mut self) -> Result<Vec<PriorInUse>> {
        self.known.sort();
        self.known.dedup();
        match self.given.iter().find(|prior| !self.known.iter().any(|name| same(name, &prior.term)))
        {
            Some(prior) => {
                Err(unknown("term for a prior", &prior.term, self.known.iter().map(String::as_str)))
            }
            None => Ok(self.in_use),
        }
    }
}

/// Whether two names differ only in spaces and back-quotes.
fn same(a: &str, b: &str) -> bool {
    let counts = |c: &char| !c.is_whitespace() && *c != '`';
    a.chars().filter(counts).eq(b.chars().filter(counts))
}
