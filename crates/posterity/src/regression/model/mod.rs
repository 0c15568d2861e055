//! A design and its priors as a model.

mod basis;
mod fixed;
mod varying;

use std::collections::HashSet;
use std::sync::Arc;

use ndarray::Array2;
use posterity_core::{
    ChainRng, Column, Error, Gradient, LogDensity, Minibatch, Objective, Result, Split,
};
use posterity_model::{Builder, Expr, Model, laws};
use rand::RngExt;

use self::fixed::Fixed;
use self::varying::{Declared, Varying};
use super::prior::{Chooser, Distribution, Kind};
use super::{Design, Family, Formula, Prior, PriorInUse, Table};

/// A regression's posterior, as a target for [`fit`](crate::fit) or any sampler.
///
/// Its variables are on the data's own scale: the coefficients; each group term's `sd(x|g)` and
/// `cor(Intercept,x|g)`; `sigma`, `nu` or `shape`; and last the group effects, `Intercept|g[level]`.
#[derive(Clone, Debug)]
pub struct Regression {
    shared: Arc<Shared>,
    model: Model,
    /// A row of the model, which ends with the reported variables.
    row: Vec<f64>,
}

#[derive(Debug)]
struct Shared {
    design: Design,
    names: Vec<String>,
    group_effects: usize,
    priors: Vec<PriorInUse>,
    warnings: Vec<String>,
    /// How far from zero the first coordinates may start.
    reaches: Vec<f64>,
}

impl Regression {
    /// The regression `formula` on `table`, with default priors.
    pub fn from_formula(formula: &str, table: &Table, family: Family) -> Result<Self> {
        Self::new(Design::new(&Formula::with_columns(formula, table)?, table, family)?, &[])
    }

    /// The regression on `design`, with `priors` in place of the defaults for their terms.
    pub fn new(design: Design, priors: &[Prior]) -> Result<Self> {
        let (names, group_effects) = names(&design)?;
        let (mut priors, mut warnings) = (Chooser::new(priors)?, design.warnings().to_vec());
        let (fixed, basis) = Fixed::new(&design, &mut priors, &mut warnings)?;
        let groups = design.coding.groups.iter().zip(&design.rows.groups);
        let varying = groups
            .map(|(group, rows)| Varying::new(group, rows, &fixed, &mut priors))
            .collect::<Result<_>>()?;
        let auxiliary = auxiliary_priors(design.family, &fixed, &mut priors)?;
        let priors = priors.finish()?;
        let can_be_overdispersed = matches!(design.family, Family::Binomial | Family::Poisson);
        let per_row = design
            .coding
            .groups
            .iter()
            .filter(|group| group.levels.len() == design.rows_used() && !can_be_overdispersed);
        warnings.extend(per_row.map(|group| {
            format!("Each level of `{}` has one row, so the data cannot tell its effects from the noise.", group.name)
        }));

        let reaches = fixed.reaches();
        let model = Model::build(|m| describe(m, &design, &fixed, basis, varying, &auxiliary))?;
        let row = vec![0.0; model.outputs().len()];
        Ok(Self {
            shared: Arc::new(Shared { design, names, group_effects, priors, warnings, reaches }),
            model,
            row,
        })
    }

    /// The design.
    pub fn design(&self) -> &Design {
        &self.shared.design
    }

    /// Every prior, given or default. Default priors on coefficients are jointly normal, correlated
    /// as least-squares estimates are; each is listed by its marginal.
    pub fn priors(&self) -> &[PriorInUse] {
        &self.shared.priors
    }

    /// What was dropped, assumed or suspicious, in whole sentences.
    pub fn warnings(&self) -> &[String] {
        &self.shared.warnings
    }

    /// The names of the variables.
    pub fn names(&self) -> &[String] {
        &self.shared.names
    }

    /// How many of the variables, at the end, are group effects.
    pub fn group_effects(&self) -> usize {
        self.shared.group_effects
    }
}

fn names(design: &Design) -> Result<(Vec<String>, usize)> {
    let groups = &design.coding.groups;
    let mut names: Vec<String> = design.names().into_iter().map(String::from).collect();
    names.extend(
        groups.iter().flat_map(|group| [group.sd_names(), group.correlation_names()].concat()),
    );
    names.extend(design.family.auxiliary().iter().map(|&name| name.into()));
    let others = names.len();
    names.extend(groups.iter().flat_map(|group| group.effect_names()));
    let mut seen = HashSet::new();
    if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
        return Err(Error::Invalid(format!(
            "two variables of the model would be called `{name}`; rename the column, or write `I({name})`"
        )));
    }
    let group_effects = names.len() - others;
    Ok((names, group_effects))
}

/// The prior and the unit of each of the family's own parameters.
fn auxiliary_priors(
    family: Family,
    fixed: &Fixed,
    priors: &mut Chooser,
) -> Result<Vec<(Distribution, f64)>> {
    let choose = |&name: &&str| {
        let (default, unit) = match name {
            "sigma" => (Distribution::new(Kind::Exponential, &[fixed.spread.recip()]), fixed.unit),
            "nu" => (Distribution::new(Kind::Gamma, &[2.0, 0.1]), 10.0),
            _ => (Distribution::new(Kind::LogNormal, &[1.0, 2.5]), 3.0),
        };
        let given = priors.given(&[name])?;
        Ok((priors.settle(name, given, default, None), unit))
    };
    family.auxiliary().iter().map(choose).collect()
}

fn describe(
    m: &Builder,
    design: &Design,
    fixed: &Fixed,
    mut basis: Array2<f64>,
    mut varying: Vec<Varying>,
    auxiliary: &[(Distribution, f64)],
) {
    let coordinates = (basis.ncols() > 0).then(|| fixed.declare(m));
    let (declared, mut parts) =
        declare_groups(m, &mut varying, &mut basis, coordinates, fixed.unit);
    parts.extend(coordinates.map(|coordinates| m.data(&basis).dot(coordinates)));
    let predictor = parts.into_iter().reduce(|a, b| a + b).expect("a design has a term");

    let own = design.family.auxiliary().iter().zip(auxiliary);
    let own: Vec<Expr> =
        own.map(|(name, &(prior, unit))| m.param(name, prior.positive(unit))).collect();
    let reported: Vec<Expr> =
        own.iter().zip(auxiliary).map(|(&value, &(_, unit))| value * unit).collect();
    let name = design.formula.response.to_string() + " (the response)";
    if let Family::Gaussian | Family::Student = design.family {
        let law = match reported[..] {
            [_, nu] => laws::student_t(nu, predictor, own[0]),
            _ => laws::normal(predictor, own[0]),
        };
        m.observe(&name, &fixed.base, law);
        // The Jacobian of the response's unit, for the evidence.
        m.add_ln_density(-(design.rows_used() as f64) * fixed.unit.ln());
    } else {
        let is_constant = fixed.base.iter().all(|&value| value == fixed.base[0]);
        let predictor =
            if is_constant { predictor + fixed.base[0] } else { predictor + &fixed.base };
        let law = match (design.family, &design.rows.trials) {
            (Family::Poisson, _) => laws::poisson_log(predictor),
            (Family::NegativeBinomial, _) => laws::negative_binomial_log(predictor, reported[0]),
            (_, Some(trials)) => laws::binomial_logit(trials, predictor),
            (_, None) => laws::bernoulli_logit(predictor),
        };
        m.observe(&name, design.response(), law);
    }

    let (spreads, effects): (Vec<Expr>, Vec<Expr>) = varying
        .iter()
        .zip(&declared)
        .map(|(term, declared)| term.report(m, declared, fixed.unit))
        .unzip();
    let coefficients = coordinates.map(|coordinates| fixed.coefficients(m, coordinates));
    m.derived(
        "reported",
        m.concat(coefficients.into_iter().chain(spreads).chain(reported).chain(effects)),
    );
}

/// Declares the group terms from the coarsest to the finest. Returns them in the formula's order,
/// with their parts of the linear predictor.
fn declare_groups<'m>(
    m: &'m Builder,
    varying: &mut [Varying],
    basis: &mut Array2<f64>,
    coordinates: Option<Expr<'m>>,
    unit: f64,
) -> (Vec<Declared<'m>>, Vec<Expr<'m>>) {
    let mut order: Vec<usize> = (0..varying.len()).collect();
    order.sort_by_key(|&index| varying[index].level_count());
    let mut declared: Vec<Option<Declared>> = varying.iter().map(|_| None).collect();
    // The terms and columns that no finer term carries.
    let mut direct: Vec<(usize, usize)> = Vec::new();
    let mut shed_mean = None;
    for (place, &index) in order.iter().enumerate() {
        varying[index].absorb(basis);
        let term = &varying[index];
        let mut inherited = shed_mean.take_if(|_| term.has_intercept());
        direct.retain(|&(outer, column)| {
            let are_intercepts =
                column == 0 && term.has_intercept() && varying[outer].has_intercept();
            let Some((parents, outer)) = are_intercepts
                .then(|| term.parents_in(&varying[outer]))
                .flatten()
                .zip(declared[outer].as_ref())
            else {
                return true;
            };
            let effects = outer.sheared[0].index(&parents);
            inherited = Some(inherited.map_or(effects, |sum| sum + effects));
            false
        });
        let next =
            order[place + 1..].iter().map(|&next| &varying[next]).find(|next| next.has_intercept());
        let new = term.declare(m, coordinates, inherited, next, unit);
        shed_mean = shed_mean.or(new.shed_mean);
        direct.extend((0..new.sheared.len()).map(|column| (index, column)));
        declared[index] = Some(new);
    }
    let declared: Vec<Declared> = declared.into_iter().flatten().collect();
    let parts = direct
        .into_iter()
        .map(|(index, column)| varying[index].contribution(&declared[index], column))
        .collect();
    (declared, parts)
}

impl LogDensity for Regression {
    #[inline]
    fn dim(&self) -> usize {
        self.model.dim()
    }

    #[inline]
    fn ln_density(&mut self, x: &[f64]) -> Result<f64> {
        self.model.ln_density(x)
    }

    fn outputs(&self) -> Vec<Column> {
        self.names().iter().map(Column::parameter).collect()
    }

    fn constrain(&mut self, x: &[f64], row: &mut [f64]) -> Result<()> {
        if row.len() != self.names().len() {
            return Err(Error::Shape(format!(
                "a row of length {} for {} variables",
                row.len(),
                self.names().len()
            )));
        }
        self.model.constrain(x, &mut self.row)?;
        row.copy_from_slice(&self.row[self.row.len() - row.len()..]);
        Ok(())
    }

    fn limit_threads(&mut self, threads: usize) {
        self.model.limit_threads(threads);
    }

    /// Every coordinate is centred on a first guess and scaled to the data, so the start is near zero.
    fn starting_point(&mut self, rng: &mut ChainRng) -> Result<Vec<f64>> {
        let reaches = self.shared.reaches.iter().chain(std::iter::repeat(&1.0));
        let x: Vec<f64> =
            reaches.take(self.dim()).map(|reach| reach * rng.random_range(-1.0..1.0)).collect();
        if self.ln_density(&x)?.is_finite() { Ok(x) } else { self.model.starting_point(rng) }
    }

    fn parameterisation(&self) -> Vec<f64> {
        self.model.parameterisation()
    }

    fn set_parameterisation(&mut self, parameterisation: &[f64]) -> Result<()> {
        self.model.set_parameterisation(parameterisation)
    }
}

impl Gradient for Regression {
    #[inline]
    fn ln_density_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.model.ln_density_and_gradient(x, gradient)
    }

    fn objective_and_gradient(
        &mut self,
        objective: Objective,
        x: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64> {
        self.model.objective_and_gradient(objective, x, gradient)
    }

    fn reparameterise(&mut self, points: &mut [f64]) -> Result<bool> {
        self.model.reparameterise(points)
    }
}

impl Minibatch for Regression {
    fn batches(&self) -> usize {
        self.model.batches()
    }

    fn batch_estimate(&mut self, batch: usize, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.model.batch_estimate(batch, x, gradient)
    }
}

impl Split for Regression {
    fn ln_prior(&mut self, x: &[f64]) -> Result<f64> {
        self.model.ln_prior(x)
    }

    fn ln_prior_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.model.ln_prior_and_gradient(x, gradient)
    }

    fn ln_likelihood(&mut self, x: &[f64]) -> Result<f64> {
        self.model.ln_likelihood(x)
    }

    fn draw_prior(&mut self, rng: &mut ChainRng, x: &mut [f64]) -> Result<()> {
        self.model.draw_prior(rng, x)
    }
}
