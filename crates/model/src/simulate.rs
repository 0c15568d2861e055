//! Runs a model forward, from its prior or from given draws.

use ndarray::{Array3, ArrayView1};
use posterity_core::{ChainRng, Column, Draws, Error, Origin, Result, Role};
use rustc_hash::FxHashMap;

use crate::Model;
use crate::graph::{Evaluator, Id, Op, Source};
use crate::recording::{Kind, POSITION, Recording, TUNING, Variable};

/// Where a variable's value comes from.
enum Supply {
    /// The graph computes it from the position.
    Position,
    Law,
    /// These columns of a draw.
    Columns(Vec<usize>),
}

/// Computes `outputs`, again and again, with variables supplied in the order of their definition.
struct Simulation<'a> {
    evaluator: Evaluator<'a>,
    steps: Vec<(Id, Option<(&'a Variable, Supply)>)>,
    outputs: Vec<Id>,
}

impl<'a> Simulation<'a> {
    fn new(
        recording: &'a Recording,
        outputs: Vec<Id>,
        mut supply: impl FnMut(&Variable) -> Result<Supply>,
    ) -> Result<Self> {
        let graph = &recording.graph;
        let variable_at: FxHashMap<Id, &Variable> = recording
            .variables
            .iter()
            .filter(|variable| variable.law.is_some())
            .map(|variable| (variable.value, variable))
            .collect();
        let (mut needed, mut steps) = (vec![false; graph.nodes.len()], Vec::new());
        outputs.iter().for_each(|&output| needed[output] = true);
        for id in (0..needed.len()).rev() {
            if !needed[id] || matches!(graph[id].op, Op::Input(Source::Position | Source::Tuning)) {
                continue;
            }
            let supplied = variable_at
                .get(&id)
                .map(|&variable| supply(variable).map(|supply| (variable, supply)))
                .transpose()?;
            let args = match &supplied {
                Some((Variable { law: Some(law), .. }, Supply::Law)) => &law.args[..],
                Some((_, Supply::Columns(_))) => &[],
                _ => &graph[id].args,
            };
            args.iter().for_each(|&arg| needed[arg] = true);
            steps.push((id, supplied));
        }
        steps.reverse();
        let mut evaluator = Evaluator::new(graph);
        evaluator.give(TUNING, std::iter::repeat_n(0.0, graph[TUNING].len));
        Ok(Self { evaluator, steps, outputs })
    }

    fn run(
        &mut self,
        draw: ArrayView1<f64>,
        rng: &mut ChainRng,
    ) -> Result<impl Iterator<Item = f64>> {
        for (id, supplied) in &self.steps {
            match supplied {
                Some((Variable { name, law: Some(law), .. }, Supply::Law)) => {
                    let drawn = self
                        .evaluator
                        .set(*id, &law.args, |args, out| law.rule.draw(args, rng, out));
                    drawn.map_err(|error| {
                        Error::Invalid(format!("`{name}` cannot be drawn: {error}"))
                    })?;
                }
                Some((_, Supply::Columns(columns))) => {
                    self.evaluator.give(*id, columns.iter().map(|&column| draw[column]))
                }
                _ => self.evaluator.compute(*id),
            }
        }
        Ok(self.outputs.iter().flat_map(|&output| self.evaluator.value(output)).copied())
    }

    /// One run for each of `draws`.
    fn run_all(mut self, columns: Vec<Column>, draws: &Draws, seed: u64) -> Result<Draws> {
        let mut values = Array3::zeros((draws.chains(), draws.draws_per_chain(), columns.len()));
        for (chain, (mut rows, given)) in
            values.outer_iter_mut().zip(draws.values().outer_iter()).enumerate()
        {
            // Fits use the streams of the seed itself, and a prediction must not repeat their numbers.
            let mut rng = ChainRng::new(!seed, chain);
            for (mut row, draw) in rows.outer_iter_mut().zip(given.outer_iter()) {
                row.iter_mut()
                    .zip(self.run(draw, &mut rng)?)
                    .for_each(|(cell, value)| *cell = value);
            }
        }
        Draws::new(columns, values, draws.origin().clone())
    }
}

/// Takes parameters from `draws` by name, and everything else from its law.
fn given(draws: &Draws) -> impl FnMut(&Variable) -> Result<Supply> {
    let names = || draws.columns().iter().map(|column| column.name.as_str());
    let places: FxHashMap<&str, usize> = names().zip(0..).collect();
    move |variable| {
        if !variable.is_parameter() {
            return Ok(Supply::Law);
        }
        let place = |column: Column| {
            places
                .get(column.name.as_str())
                .copied()
                .ok_or_else(|| Error::unknown("variable", &column.name, names()))
        };
        variable.columns().map(place).collect::<Result<_>>().map(Supply::Columns)
    }
}

impl Model {
    fn simulation(
        &self,
        wanted: impl Fn(&Variable) -> bool,
        supply: impl FnMut(&Variable) -> Result<Supply>,
    ) -> Result<(Simulation<'_>, Vec<Column>)> {
        let recording = &self.compiled.recording;
        let variables = || recording.variables.iter().filter(|variable| wanted(variable));
        let simulation = Simulation::new(
            recording,
            variables().map(|variable| variable.value).collect(),
            supply,
        )?;
        Ok((simulation, variables().flat_map(Variable::columns).collect()))
    }

    /// `count` independent draws of every variable from the prior, observed ones included. A flat
    /// prior is an error, and terms from [`add_ln_density`](crate::Builder::add_ln_density) play no part.
    pub fn prior_predictive(&self, count: usize, seed: u64) -> Result<Draws> {
        const MOST_NUMBERS: usize = u32::MAX as usize;
        let (simulation, columns) = self.simulation(|_| true, |_| Ok(Supply::Law))?;
        let most = MOST_NUMBERS / columns.len().max(1);
        if count > most {
            return Err(Error::out_of_range(
                "the number of draws",
                count as f64,
                format!("at most {most} for this model"),
            ));
        }
        simulation.run_all(
            columns,
            &Draws::new(Vec::new(), Array3::zeros((1, count, 0)), Origin::Exact)?,
            seed,
        )
    }

    /// For each of `draws`, a replication of every observed variable and a draw of every predicted
    /// one, with the derived quantities.
    ///
    /// Parameters are matched by name, so the draws may come from another model. To predict on new
    /// data, build the model on that data with [`predict`](crate::Builder::predict) in place of `observe`.
    pub fn posterior_predictive(&self, draws: &Draws, seed: u64) -> Result<Draws> {
        let (simulation, columns) =
            self.simulation(|variable| !variable.is_parameter(), given(draws))?;
        simulation.run_all(columns, draws, seed)
    }

    /// The log likelihood of each observation at each of `draws`, named `log_lik[1]`, `log_lik[2]`,
    /// … through all observed variables in order.
    pub fn ln_likelihoods(&self, draws: &Draws) -> Result<Draws> {
        let recording = &self.compiled.recording;
        let pointwise = |variable: &Variable| {
            if let Kind::Observed { ln_likelihoods } = variable.kind {
                Some(ln_likelihoods)
            } else {
                None
            }
        };
        let outputs: Vec<Id> = recording.variables.iter().filter_map(pointwise).collect();
        let count: usize = outputs.iter().map(|&output| recording.graph[output].len).sum();
        let columns = (1..=count)
            .map(|i| Column { name: format!("log_lik[{i}]"), role: Role::LnLikelihood })
            .collect();
        Simulation::new(recording, outputs, given(draws))?.run_all(columns, draws, 0)
    }

    /// Overwrites `x` with a draw from the prior. With `keep_improper`, parameters that have no
    /// proper prior stay where they are.
    pub(crate) fn draw_position(
        &self,
        rng: &mut ChainRng,
        x: &mut [f64],
        keep_improper: bool,
    ) -> Result<()> {
        let recording = &self.compiled.recording;
        let unconstrained = |variable: &Variable| {
            if let Kind::Parameter { unconstrained } = variable.kind {
                Some(unconstrained)
            } else {
                None
            }
        };
        let mut simulation = Simulation::new(
            recording,
            recording.variables.iter().filter_map(unconstrained).collect(),
            |variable| {
                let is_proper = variable.law.as_ref().is_some_and(|law| law.rule.is_proper());
                Ok(if is_proper || !keep_improper { Supply::Law } else { Supply::Position })
            },
        )?;
        simulation.evaluator.give(POSITION, x.iter().copied());
        simulation.evaluator.give(TUNING, self.tuning.iter().copied());
        x.iter_mut()
            .zip(simulation.run(ArrayView1::from(&[]), rng)?)
            .for_each(|(x, value)| *x = value);
        Ok(())
    }
}
